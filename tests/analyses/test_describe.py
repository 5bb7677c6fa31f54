import numpy as np

from tests.analyses.mixed import PIPELINE, mixed
from tests.support import assert_close, run, spec_of

ASKED = {"analyses": {"describe": True}, "validation": {"n_splits": 2}, "pipeline": PIPELINE}


def test_each_feature_is_described_by_outcome_and_by_table():
    tables = {"training": mixed(), "test": mixed(60, seed=1)}
    result = run(spec_of("LogisticRegression", **ASKED), tables["training"], test=tables["test"])
    groups = result.report.describe.groups
    assert [(group.table, group.outcome) for group in groups] == [
        (t, y) for t in tables for y in (None, 0, 1)
    ]
    for group in groups:
        frame = tables[group.table]
        rows = frame if group.outcome is None else frame[frame.y == group.outcome]
        _, number, kind = group.columns
        assert (group.rows, number.missing) == (len(rows), rows.x2.isna().sum())
        assert_close(
            [*number.quartiles, number.mean, number.std],
            [*rows.x2.quantile([0.25, 0.5, 0.75]), rows.x2.mean(), rows.x2.std()],
        )
        assert {level.level: level.count for level in kind.levels if level.count} == dict(
            rows.kind.value_counts()
        )
    printed = result.describe.set_index(["column", "level"])
    assert printed.loc[("x2", "(missing)"), "training, all"] == "17 (11.3%)"
    assert "; 1 incomplete, up to 11.3% missing (x2)" in str(result)


def test_a_number_as_the_target_is_cut_at_its_quartiles_and_described_too():
    frame = mixed(160, classes=0).assign(smokes=np.arange(160) % 2)
    whole, *quarters = run(spec_of("Ridge", **ASKED), frame).report.describe.groups
    assert [group.rows for group in quarters] == [40] * 4
    assert whole.columns[0].column == "y"
    assert [(level.level, level.count) for level in whole.columns[-1].levels] == [(0, 80), (1, 80)]


def test_rare_labels_are_pooled_and_names_are_left_out():
    frame = mixed().assign(town=[f"t{i % 20}" for i in range(150)], name=[f"n{i}" for i in range(150)])
    spec = spec_of("DummyClassifier", analyses={"describe": True})
    *_, town, name = run(spec, frame).report.describe.groups[0].columns
    assert (len(town.levels), town.others + sum(level.count for level in town.levels)) == (12, 150)
    assert name.levels == []
