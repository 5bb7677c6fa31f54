"""What `declcv.validate` returns."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from declcv.core.locks import one_at_a_time
from declcv.errors import Place
from declcv.files import Content
from declcv.models.card import Card
from declcv.models.model import Model
from declcv.report.csv_text import csv_pieces
from declcv.report.faults import Faults
from declcv.report.folder import check_folder, data_files, model_files, write_folder
from declcv.report.model import BLEND, Report, Run
from declcv.report.part_tables import PartTables
from declcv.report.table_files import table_files
from declcv.report.tables import candidate_table, prediction_table
from declcv.report.text.findings import headline, verdict
from declcv.report.text.markdown import to_markdown
from declcv.spec.resolved import resolved
from declcv.spec.yaml.source import to_yaml
from declcv.study.experiment import Experiment
from declcv.study.refit import final_model
from declcv.study.search import Search

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result(PartTables):
    """A finished run. `report` is the model behind `report.json`, and `run` that behind `run.json`."""

    report: Report
    run: Run
    _search: Search = field(repr=False)

    def __repr__(self) -> str:
        estimate, interval = headline(self.report)
        return f"<Result {self.report.name!r}: {estimate} ({interval}). {verdict(self.report).text}>"

    def __str__(self) -> str:
        return self.summary()

    def summary(self, verbose: bool = False) -> str:
        """The summary that the command line prints. `verbose` adds the details, as `--verbose` does."""
        from declcv.report.text.terminal import as_text, summary

        return as_text(summary(self.report, self.run, verbose))

    def _repr_html_(self) -> str:
        """The summary as HTML, which a notebook shows in place of `repr`."""
        from declcv.report.page.templating import notebook_html

        return notebook_html(self.report, self.run)

    @property
    def experiment(self) -> Experiment:
        """What was settled before the first fit: the spec, data, candidates, metrics and folds."""
        return self._search.experiment

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """A row per candidate, in the grid's order."""
        return candidate_table(self.report)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The out-of-fold predictions behind the estimate, with each row's position and fold."""
        return self._prediction_table()

    @cached_property
    def model_predictions(self) -> dict[str, pd.DataFrame]:
        """Each model's out-of-fold predictions, by name. A model whose candidates all failed has none."""
        return {model: self._model_prediction_table(model) for model in self._search.models}

    @cached_property
    def test_predictions(self) -> pd.DataFrame | None:
        """The refitted winner's predictions on `data.test`."""
        return None if self._search.test is None else self._test_prediction_table()

    @one_at_a_time()
    def refit(self) -> Any:
        """The winner fitted on all rows, as a plain scikit-learn `Pipeline`. A blend's step is a vote."""
        data = self.experiment.data
        with final_model(self._search) as pipeline:
            if data.has_other_names and data.given is None:
                rename = FunctionTransformer(pd.DataFrame.rename, kw_args={"columns": str})
                pipeline.steps.insert(0, ("names_as_text", rename))
            return pipeline

    @one_at_a_time()
    def predict(self, data: Any, keep: str | Sequence[str] = (), **options: Any) -> pd.DataFrame:
        """The refitted winner's predictions, with the arguments of a saved model's `predict`."""
        with self.experiment.origin.resolver.importable():
            model = self._model
            if self.experiment.data.given is None or isinstance(data, str | os.PathLike):
                return model.predict(data, keep, **options)
            # It was trained on an array, a sparse matrix or documents, which need no reading.
            with model.running():
                _, table = model.predict_features(data)
        return table.set_axis(data.index) if isinstance(data, pd.DataFrame) else table

    @cached_property
    def _model(self) -> Model:
        """The refitted winner as a saved model would be, so that `predict` reads new data as that does."""
        return Model(self.refit(), Card.of(self.experiment, self.report), self.experiment.data.target)

    @one_at_a_time()
    def plot(self, name: str) -> "Figure":
        """One of the report's figures, such as "roc", to restyle. It has the name of its file."""
        from declcv.report.page.sections import figure_named

        return figure_named(self.report, self._search, name)

    @one_at_a_time()
    def save(self, folder: str | os.PathLike[str], html: bool = True) -> Path:
        """Write the report's files into a folder, in place of any earlier report there.

        If a text, table or figure can't be made, the other files are written, and then `RunError` is raised.
        """
        folder = Path(folder)
        inputs = data_files(self.experiment)
        contents = self._text_files(folder, inputs)
        check_folder(folder, [*contents, "report.html"] if html else contents, *inputs.values())
        faults = Faults()
        try:
            with faults.guard("its tables"):
                tables = table_files(self.report, self._search, faults)
                check_folder(folder, tables, *inputs.values())
                contents |= tables
            if html:
                with faults.guard("its page and figures"):
                    contents |= self._page_files(folder, faults)
        finally:  # The scores are kept even if the drawing is interrupted.
            write_folder(folder, contents, *inputs.values(), faults=faults)
        faults.raise_any("the report was written without", Place(str(folder)))
        return folder

    def _text_files(self, folder: Path, inputs: Mapping[str, Path]) -> dict[str, Content]:
        """All files but the page and the subfolders. Each is made only as it is written."""
        files: dict[str, Content] = {
            "report.json": self.report.to_json(),
            "run.json": self.run.to_json(),
            "spec.yaml": _lazy_text(lambda: self._spec_yaml(folder, inputs)),
            "candidates.csv": _lazy_csv(lambda: candidate_table(self.report)),
            "predictions.csv": _lazy_csv(self._prediction_table),
            "report.md": _lazy_text(lambda: to_markdown(self.report)),
        }
        for model, name in model_files([name for name, _ in self.experiment.spec.models]).items():
            if model in self._search.models:
                files[name] = _lazy_csv(partial(self._model_prediction_table, model))
        if self._search.test is not None:
            files["test-predictions.csv"] = _lazy_csv(self._test_prediction_table)
        return files

    def _spec_yaml(self, folder: Path, inputs: Mapping[str, Path]) -> str:
        """The spec with its defaults, and with the paths of its tables as seen from the folder."""
        spec = resolved(self.experiment.spec)
        for key, path in inputs.items():
            spec["data"][key] = Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
        return to_yaml(spec)

    def _page_files(self, folder: Path, faults: Faults) -> dict[str, str | bytes]:
        """`report.html` and its figures by file name, if they would replace none of the user's files.

        A figure that can't be drawn is noted in `faults`.
        """
        from declcv.report.page.html import page_files

        files = page_files(self.report, self.run, self._search, faults)
        check_folder(folder, files)
        return files

    def _prediction_table(self) -> pd.DataFrame:
        """The out-of-fold predictions behind the estimate, each with the model that its fold chose."""
        candidates = self.experiment.candidates
        winners = self._search.fold_winners
        models = [BLEND if winner.is_blend else candidates[winner.candidate].model for winner in winners]
        return prediction_table(self._search.results.predictions, self.experiment.data, models)

    def _model_prediction_table(self, model: str) -> pd.DataFrame:
        """The out-of-fold predictions of one model's best candidate in each fold."""
        models = [model] * len(self._search.fold_winners)
        return prediction_table(self._search.models[model].predictions, self.experiment.data, models)

    def _test_prediction_table(self) -> pd.DataFrame:
        """The winner's predictions on `data.test`, which the spec must have."""
        results = self._search.test
        data = self.experiment.data.test
        assert results is not None
        assert data is not None
        return prediction_table(results.predictions, data, [self.report.best.name]).drop(columns="fold")


def _lazy_text(make_text: Callable[[], str]) -> Iterator[str]:
    """A file's text as one piece, which is made only when the file is written."""
    yield make_text()


def _lazy_csv(make_table: Callable[[], pd.DataFrame]) -> Iterator[str]:
    """A table's CSV. The table is made when the first piece is asked for, and freed after the last."""
    yield from csv_pieces(make_table())
