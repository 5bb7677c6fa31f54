// Sorts, filters and pages the candidates. Only one page of rows is ever in the document.
"use strict";
const byId = (id) => document.getElementById(id);
const { rows, scores, winner, page } = JSON.parse(byId("candidate-data").textContent);
const table = byId("candidates");
const headings = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator("en", { numeric: true });
let order = [...rows];
let start = 0;

// A cell is [text] or [text, number]. Numbers come first and blanks last, in both directions.
const kind = (cell) => (cell.length > 1 ? 0 : cell[0] ? 1 : 2);
const compare = (a, b, sign) =>
  kind(a) - kind(b) || sign * (a.length > 1 ? a[1] - b[1] : collator.compare(a[0], b[0]));

function draw(from) {
  const wanted = byId("filter").value.toLowerCase();
  const found = order.filter((row) => row.some(([text]) => text.toLowerCase().includes(wanted)));
  const end = Math.min(from + page, found.length);
  start = from;
  table.tBodies[0].replaceChildren();
  for (const row of found.slice(start, end)) {
    const line = table.tBodies[0].insertRow();
    line.classList.toggle("winner", row === rows[winner]);
    row.forEach(([text], column) => {
      const cell = line.insertCell();
      cell.textContent = text;
      cell.classList.toggle("number", column < scores);
    });
  }
  const [first, last, all] = [start + 1, end, found.length].map((n) => n.toLocaleString("en"));
  byId("position").textContent = found.length ? `${first} to ${last} of ${all}` : "None matches";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === found.length;
}

headings.forEach((heading, column) =>
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    order = [...rows].sort((a, b) => compare(a[column], b[column], sign));
    draw(0);
  }),
);
byId("filter").addEventListener("input", () => draw(0));
byId("previous").addEventListener("click", () => draw(start - page));
byId("next").addEventListener("click", () => draw(start + page));
for (const id of ["filter", "position", "previous", "next"]) byId(id).hidden = rows.length <= page;
headings[0].ariaSort = "ascending";
draw(0);
