import threading
from functools import partial, wraps

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import FunctionTransformer

from declcv.core.recipe import Function, Recipe, digest
from tests.support import assert_close, candidate_folds, run, spec_of, table


def power(p):
    return lambda X: X**p


first, second = power(1), power(2)


def scaled(factor):
    @wraps(power)
    def wrapper(X):
        return X * factor

    return wrapper


def long(middle):
    return np.concatenate([np.zeros(2000), [middle], np.zeros(2000)])


class Box:
    def __init__(self, content):
        self.content = content

    def __repr__(self):
        return "Box"

    def get(self):
        return self.content


MAKERS = {
    "closure": power,
    "lambda": [None, lambda X: X + 1, lambda X: X + 2].__getitem__,
    "default": lambda p: lambda X, p=p: X**p,
    "decorated": scaled,
    "array": long,
    "dtype": lambda p: np.zeros(3, [None, np.int64, np.float64][p]),
    "sparse": lambda p: sparse.csr_array(long(p)[None]),
    "frame": lambda p: pd.DataFrame({"a": long(p)}),
    "partial": lambda p: partial(np.add, long(p)),
    "method": lambda p: Box(p).get,
    "object": Box,
    "key": lambda p: {Box(p): 0},
    "estimator": lambda p: FunctionTransformer(power(p)),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_objects_are_keyed_by_their_content(make):
    one, two = make(1), make(2)
    assert digest(one) != digest(two)
    assert digest(one) == digest(one)


def test_objects_that_cannot_be_pickled_share_no_key():
    assert digest(Box(threading.Lock())) != digest(Box(threading.Lock()))


@pytest.mark.parametrize(
    "value",
    [
        second,
        Function(np.add, {"where": second}),
        {"deep": [partial(second)]},
        Box(second).get,
        FunctionTransformer(second),
        Recipe(FunctionTransformer, {"func": Function(second)}),
    ],
)
def test_a_recipe_knows_all_of_its_code(value):
    assert second in Recipe(FunctionTransformer, {"kw_args": value}).code


def test_fits_share_no_state_through_an_argument():
    recipe = Recipe(Ridge, {"random_state": np.random.RandomState(0)})
    assert recipe.build().random_state.rand() == recipe.build().random_state.rand()


def test_a_grid_scores_each_closure_of_one_factory():
    frame = table(classes=0)
    grid = {"f.func": [{"ref": f"{__name__}.first"}, {"ref": f"{__name__}.second"}]}
    spec = spec_of("Ridge", pipeline=[{"name": "f", "use": "FunctionTransformer"}], grid=grid)
    X, cv = frame.drop(columns="y"), KFold(5, shuffle=True, random_state=0)
    expected = [cross_val_score(Ridge(), X**p, frame["y"], cv=cv) for p in (1, 2)]
    assert_close(candidate_folds(run(spec, frame, allow="tests")), expected)
