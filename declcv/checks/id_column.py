"""`id-column`: a feature that is a row number or a unique id."""

import numpy as np

from declcv.checks.base import FEWEST_ROWS, TOO_SMALL, Check, Context, Verdict, removal_advice
from declcv.data.identifiers import is_row_id
from declcv.phrases import joined
from declcv.study.experiment import Experiment


def check(context: Context) -> Verdict:
    """Warn of each feature that has a value of its own in nearly every row."""
    if context.experiment.data.rows < FEWEST_ROWS:
        return TOO_SMALL
    sample = context.sample
    found = []
    unique = (sample.distinct >= 0.7 * sample.present) & (2 * sample.present > len(sample.rows))
    for i in np.flatnonzero(unique & (sample.whole | sample.labels)):
        name = sample.names[i]
        column = context.features[name]
        if context.duplicates.count < len(column):  # A row that was copied whole takes its id along.
            column = column.iloc[context.duplicates.firsts]
        column = column.dropna()
        if len(column) < FEWEST_ROWS:
            continue
        if is_row_id(name, column, bool(sample.whole[i]), _fewest_words_of_text(context.experiment)):
            found.append(repr(name))
    if not found:
        return Verdict("pass", "No feature looks like a row number or an id.")
    what = "looks like a row number or an id" if len(found) == 1 else "look like row numbers or ids"
    return Verdict(
        "warn",
        f"{joined(found, 3)} {what}: nearly every row has a value of its own. "
        f"A model can only memorise that, so {removal_advice(context, len(found))}, "
        "or use data.time for a time.",
    )


def _fewest_words_of_text(experiment: Experiment) -> float:
    """The mean number of words from which labels count as text. It is lower if a step vectorises text."""
    first_steps = {candidate.recipe.chain[0] for candidate in experiment.candidates[:100]}
    names = [getattr(code, "__name__", "") for step in first_steps for code in step.code]
    return 1.2 if any("Vectorizer" in name for name in names) else 3


CHECK = Check(check)
