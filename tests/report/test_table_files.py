"""The folder `tables/`: its numbers, its escaping, and that pdflatex compiles all of it."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from declcv import RunError, SpecError
from declcv.report.latex_table import latex_table
from declcv.report.latex_text import escape_latex
from declcv.report.table_files import both_forms
from tests.support import assert_close, spec_of, table

HOSTILE = [
    "[3cm] 50% & more_or #less",
    r"* \undefined{x} \\ $5 ^ ~ }{",
    '"a" <b> | `c\' --- !` ^^41',
    "two\n\nlines\x00\x1b[2J",
    "Łódź Zürich São Çeşme Ærø Nguyễn straße",
    "β₂ ≥ 5 µg ± 3 °C € £",
    "이탈 継続 Москва þ ą 🙂 e\u0301\u0301 \u202e",
    "=1+2",
    "x" * 5000,
]


@pytest.fixture(scope="module")
def analysed(run):
    """A study with every analysis of two classes, whose subgroups have hostile names."""
    frame = table(180).assign(site=np.resize(HOSTILE, 180)).rename(columns={"x0": HOSTILE[1]})
    analyses = {"subgroups": ["site"], "importance": True, "learning_curve": [0.5, 1], "permutation_test": 3}
    analyses |= {"describe": True, "equation": True, "dependence": ["x1"]}
    spec = spec_of(
        "LogisticRegression",
        {"drop": ["site"], "positive": 1},
        metrics=["roc_auc", "brier"],
        validation={"n_splits": 3},
        threshold=0.4,
        analyses=analyses,
    )
    return run(spec, frame)


@pytest.fixture(scope="module")
def tables_of(tmp_path_factory):
    return lambda result: result.save(tmp_path_factory.mktemp("report"), html=False) / "tables"


def stems(folder):
    names = {path.stem for path in folder.glob("*.csv")}
    assert names == {path.stem for path in folder.glob("*.tex")}
    return names


def test_the_tables_hold_the_reports_numbers(compared, tables_of):
    folder = tables_of(compared)
    report = compared.report
    assert stems(folder) == {"metrics", "models", "comparisons", "folds", "candidates"}
    score = report.estimate.metrics["log_loss"]
    metrics = pd.read_csv(folder / "metrics.csv", index_col="metric")
    baseline = report.baseline.metrics["log_loss"].mean
    assert_close(metrics.loc["log_loss"], [score.mean, *score.interval, baseline])
    assert_close(pd.read_csv(folder / "folds.csv").log_loss, score.folds)
    models = pd.read_csv(folder / "models.csv").query("metric == 'roc_auc'")
    assert_close(models.estimate, [model.metrics["roc_auc"].mean for model in report.models])
    assert_close(pd.read_csv(folder / "comparisons.csv").p_value, [p.p_value for p in report.comparisons])
    assert_close(pd.read_csv(folder / "candidates.csv").roc_auc[0], report.estimate.selection_score)
    low, high = score.interval
    row = rf"log\_loss & {score.mean:.3f} & {low:.3f} to {high:.3f} & {baseline:.3f} \\"
    assert row in (folder / "metrics.tex").read_text()


def test_the_parts_tables_follow_when_the_spec_asks_for_them(analysed, plain, tables_of):
    assert stems(tables_of(plain)) == {"metrics", "folds"}
    folder = tables_of(analysed)
    assert stems(folder) >= {"subgroups", "importance", "learning_curve", "permutation_test", "thresholds"}
    assert stems(folder) >= {"describe", "equation", "dependence"}
    assert_close(pd.read_csv(folder / "thresholds.csv"), analysed.thresholds)
    assert "21 evenly spaced rows" in (folder / "thresholds.tex").read_text()
    assert "'=1+2" in set(pd.read_csv(folder / "subgroups.csv").value)


def test_only_the_best_candidates_and_the_winner_are_listed(many, tables_of):
    folder = tables_of(many)
    assert pd.read_csv(folder / "candidates.csv")["rank"].tolist() == [*range(1, 21), 140]
    assert "The best 21 of 10,000 candidates" in (folder / "candidates.tex").read_text()


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("5% a_b & #1", r"5\% a\_b \& \#1"),
        (r"\x{y}", r"\textbackslash{}x\{y\}"),
        ("[a]--b", "{[}a]-{}-b"),
        ("Zu\u0308rich λ ≥", r"Z\"{u}rich $\lambda$ $\geq$"),
        ("ễ", r"\unicodetext{ễ}{\^{e}}"),
        ("a 이탈", r"a \unicodetext{이탈}{[U+C774 U+D0C8]}"),
    ],
)
def test_text_stays_text(text, latex):
    assert escape_latex(text) == latex


def test_cells_are_set_for_print():
    frame = pd.DataFrame(
        {
            "rows": [1200, np.nan],
            "gap": [-0.012345, np.nan],
            "low": [-0.5, np.nan],
            "high": [0.25, np.nan],
            "p_value": [1e-9, 0.04996],
            "with": [["a", "b"], []],
            "empty": [None, None],
        }
    )
    files = both_forms("t", frame)
    header, _, first, second = files["t.tex"].splitlines()[3:7]
    assert header == r"rows & gap & 95\% interval & p & with \\"
    assert first == r"1,200 & $-$0.012 & $-$0.500 to 0.250 & \textless{} 0.001 & a, b \\"
    assert second == r" &  &  & 0.04996 &  \\"
    assert '"a, b"' in "".join(files["t.csv"])


def test_an_edited_table_is_kept_and_a_stale_one_goes(compared, plain, tmp_path):
    compared.save(tmp_path, html=False)
    (tmp_path / "run.json").unlink()  # Without checksums, they are known by their first line.
    assert stems(plain.save(tmp_path, html=False) / "tables") == {"metrics", "folds"}
    (tmp_path / "tables/metrics.tex").write_text("mine")
    with pytest.raises(SpecError, match=r"metrics\.tex"):
        plain.save(tmp_path, html=False)
    assert (tmp_path / "tables/metrics.tex").read_text() == "mine"


def test_a_users_table_costs_the_tables_but_not_the_report(plain, tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/folds.csv").write_text("mine")
    with pytest.raises(RunError, match=r"(?s)without its tables.*folds\.csv"):
        plain.save(tmp_path, html=False)
    assert (tmp_path / "tables/folds.csv").read_text() == "mine"
    assert (tmp_path / "report.json").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_table_compiles(compared, awkward, analysed, tables_of, tmp_path):
    tables = [
        path.read_text("utf-8")
        for result in (compared, analysed, awkward)
        for path in sorted(tables_of(result).glob("*.tex"))
    ]
    tables.append(latex_table(pd.DataFrame({HOSTILE[0]: HOSTILE, "n": np.inf}), HOSTILE[1]))
    letters = "".join(map(chr, [*range(0x500), *range(0x1E00, 0x2300)]))
    tables.append(latex_table(pd.DataFrame([letters[i : i + 20] for i in range(0, len(letters), 20)])))
    assert "Missing character" not in compiled_log(tables, "booktabs,longtable", tmp_path)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_wide_table_shrinks_to_the_page(tmp_path):
    wide = latex_table(pd.DataFrame({f"cohort {i}": ["3661 (2062 to 4677)"] for i in range(6)}), "A note.")
    floated = [rf"\begin{{table}}\centering{wide}\end{{table}}"]
    assert "Overfull" not in compiled_log(floated, "booktabs,graphicx", tmp_path)
    assert "Overfull" in compiled_log(floated, "booktabs", tmp_path)


def compiled_log(tables, packages, folder):
    """The log of pdflatex on a paper with these tables, which must compile."""
    preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    document = "\n\\bigskip\n\n".join([preamble, *tables, r"\end{document}"])
    (folder / "paper.tex").write_text(document, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    compiled = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout[-1500:]
    return (folder / "paper.log").read_text("utf-8", "replace")
