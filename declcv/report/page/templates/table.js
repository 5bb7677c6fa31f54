// Sorts, filters and pages the candidates. Only one page of rows is ever in the document.
"use strict";
const byId = (id) => document.getElementById(id);
const { rows, scores, keys, short, winner, page } = JSON.parse(byId("candidate-data").textContent);
const table = byId("candidates");
const headings = [...table.tHead.rows[0].cells].slice(0, scores.length);
const collator = new Intl.Collator("en", { numeric: true });
let start = 0;

// A cell is [text] or [text, number]. Numbers come first and blanks last, in both directions.
const kind = (cell) => (cell.length > 1 ? 0 : cell[0] ? 1 : 2);
const compare = (a, b, sign) =>
  kind(a) - kind(b) || sign * (a.length > 1 ? a[1] - b[1] : collator.compare(a[0], b[0]));

// The candidates with a rank stay above the others, whose scores are from other folds, unless sorted by folds.
function comparer(column, sign) {
  const unranked = (row) => scores[column] !== "folds" && row[0].length === 1;
  return (a, b) => unranked(a) - unranked(b) || compare(a[column], b[column], sign);
}

const settings = (row, names) =>
  names.flatMap((name, i) => (row[scores.length + i][0] ? [`${name}=${row[scores.length + i][0]}`] : []));

// The filter looks at the settings, the model and the status, and never at a score. Every word must match.
// A number matches only a whole number, however it is spelt: 21 finds 21.0, and neither 210 nor 0.021.
const NUMBER = /(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?![\w.])/g;
const normal = (text) => text.toLowerCase().replace(NUMBER, (number) => `\0${Number(number)}\0`);
const texts = new Map();
function textOf(row) {
  const status = row[0].length > 1 ? "" : row[0][0];
  if (!texts.has(row)) texts.set(row, normal(["", status, row.at(-2)[0], ...settings(row, keys)].join(" ")));
  return texts.get(row);
}
function matcher(query) {
  const words = normal(query.replace(/\s*=\s*/g, "=")).split(/[\s,]+/).filter(Boolean);
  const starts = (word) => (word.indexOf("=") > 0 ? [" ", ".", "("] : [""]); // p=2 is not step=2.
  return (row) => words.every((word) => starts(word).some((before) => textOf(row).includes(before + word)));
}

function add(part, row) {
  const line = part.insertRow();
  line.classList.toggle("winner", row === rows[winner]);
  scores.forEach((title, column) => {
    const cell = Object.assign(line.insertCell(), { className: "number", textContent: row[column][0] });
    cell.dataset.title = title;
  });
  const cell = Object.assign(line.insertCell(), { className: "settings" });
  const parts = [["b", row.at(-2)[0]], ...settings(row, short).map((text) => ["span", text]), ["small", row.at(-1)[0]]];
  for (const [tag, textContent] of parts) {
    if (textContent) cell.append(Object.assign(document.createElement(tag), { textContent }), " ");
  }
}

// All that is shown follows from the three controls, which a browser may restore after Back.
function draw(from) {
  const column = Number(byId("sort").value);
  const order = byId("order").value;
  const found = rows.filter(matcher(byId("filter").value)).sort(comparer(column, order === "ascending" ? 1 : -1));
  const shown = found.slice(from, from + page);
  start = from;
  table.tBodies[0].replaceChildren();
  table.tHead.rows[1]?.remove();
  shown.forEach((row) => add(table.tBodies[0], row));
  if (!shown.includes(rows[winner])) add(table.tHead, rows[winner]);
  headings.forEach((heading, i) => (heading.ariaSort = i === column ? order : null));
  const [first, last, all] = [from + 1, from + shown.length, found.length].map((n) => n.toLocaleString("en"));
  byId("position").textContent = found.length ? `${first} to ${last} of ${all}` : "None matches";
  byId("previous").disabled = from === 0;
  byId("next").disabled = from + page >= found.length;
}

headings.forEach((heading, column) =>
  heading.addEventListener("click", () => {
    byId("order").value = heading.ariaSort === "ascending" ? "descending" : "ascending";
    byId("sort").value = column;
    draw(0);
  }),
);
for (const id of ["sort", "order"]) byId(id).addEventListener("change", () => draw(0));
byId("filter").addEventListener("input", () => draw(0));
byId("previous").addEventListener("click", () => draw(start - page));
byId("next").addEventListener("click", () => draw(start + page));
addEventListener("pageshow", (event) => event.persisted || setTimeout(() => draw(0)));
for (const id of ["filter", "sort", "order"]) byId(id).hidden = false;
for (const id of ["previous", "next"]) byId(id).hidden = rows.length <= page;
draw(0);
