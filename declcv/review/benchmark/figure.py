"""The critical-difference figure."""

from collections.abc import Sequence

from declcv.report.figures.chart import COLOURS, DOTS, INK, MUTED, Chart
from declcv.statistics.ranks import Ranks

_BAR_SPACING = 0.45
"""The distance between two bars, in rows of models."""


def critical_difference(ranks: Ranks, models: Sequence[str], metric: str) -> Chart:
    """Each model's mean rank on one axis, with a bar across the models that the tests can't tell apart."""
    data_sets = len(ranks.signed_scores)
    cliques = ranks.cliques
    chart = Chart("critical-difference", f"Mean rank on {metric} over {data_sets:,} data sets", height=0)
    chart.add_note("1 is the best. A bar joins models that can't be told apart")
    chart.add_note("Wilcoxon tests with Holm's adjustment, at 5%" if ranks.pairs else "Too few to test")
    if data_sets < ranks.data_sets_needed:
        chart.add_note(f"No two can differ on under {ranks.data_sets_needed} data sets")
    chart.name_ticks("y", [f"{models[model]} ({ranks.mean_ranks[model]:.2f})" for model in ranks.order])
    axes = chart.axes
    left = 0.8
    top = -0.4 - _BAR_SPACING * (len(cliques) + 0.5)
    for row, model in enumerate(ranks.order):
        rank = ranks.mean_ranks[model]
        axes.plot([left, rank, rank], [row, row, top], color=MUTED, linewidth=1)
        axes.plot([rank], [row], **DOTS, color=COLOURS[0])
    for place, clique in enumerate(cliques, 1):
        ends = ranks.mean_ranks[[clique[0], clique[-1]]]
        axes.plot(
            ends, [top + _BAR_SPACING * place] * 2, color=INK, linewidth=3.5, marker="s", markersize=2.5
        )
    axes.set(xlim=(left, len(models) + 0.2), ylim=(len(models) - 0.5, top))
    chart.height *= (len(models) - 0.5 - top) / len(models)
    chart.whole_ticks("x")
    axes.xaxis.tick_top()
    axes.tick_params("x", length=3, color=MUTED)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(False)
    return chart
