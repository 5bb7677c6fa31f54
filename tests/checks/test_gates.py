import numpy as np
import pandas as pd

from tests.support import run, spec_of

SEPARABLE = pd.DataFrame({"x": np.arange(30) % 2 * 10 + np.arange(30) / 100, "y": np.arange(30) % 2})


def test_gates():
    gates = [
        {"metric": "accuracy", "min": 0.95},
        {"metric": "accuracy", "min": 0.95, "interval": True},
        {"metric": "accuracy", "max": 0.5},
        {"check": "rare-class"},
    ]
    report = run(spec_of("GaussianNB", gates=gates), SEPARABLE).report
    assert [gate.passed for gate in report.gates] == [True, False, False, True]
    assert not report.passed
