from pathlib import Path

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.neighbors import KDTree

from declcv.errors import SpecError
from declcv.models.archive import packed
from declcv.models.card import Card
from declcv.models.indices import has_stray_indices
from declcv.models.loading import load_model
from declcv.models.trust import refused

X = np.random.default_rng(0).normal(size=(60, 2))


def test_only_listed_types_and_allowed_modules_pass():
    names = ["os.system", "numpy.load", "sklearn.datasets._base.load_files", "mine.Step", "mine_too.Step"]
    assert refused([*names, "numpy.ravel", "sklearn.model_selection._split.KFold"]) == names
    assert refused(names[3:], ["mine"]) == ["mine_too.Step"]


@pytest.mark.parametrize(("array", "value"), [("children_left", 999), ("children_right", 0), ("feature", 2)])
def test_a_tree_with_a_stray_index_is_not_loaded(array, value):
    forest = RandomForestRegressor(2, max_depth=2).fit(X, X[:, 0])
    versions = {"scikit-learn": sklearn.__version__}
    features = {"columns": [], "reading": {}}
    card = Card(name="a", target="y", features=features, threads=1, versions=versions, data_hash="0")
    getattr(forest.estimators_[1].tree_, array)[0] = value
    Path("m").write_bytes(packed(forest, card))
    with pytest.raises(SpecError, match="points outside"):
        load_model(Path("m"))


def test_boosted_trees_are_held_to_the_width_of_their_ensemble():
    model = GradientBoostingRegressor(n_estimators=1).fit(X, X[:, 1])
    assert not has_stray_indices(model)
    model.n_features_in_ = 1
    assert has_stray_indices(model)


def test_histogram_trees_are_checked():
    model = HistGradientBoostingRegressor(max_iter=1).fit(X, X[:, 1])
    assert not has_stray_indices(model)
    model.n_features_in_ = 1
    assert has_stray_indices(model)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("index", [-1, 60])
def test_sparse_matrices_are_checked(kind, index):
    matrix = kind(X)
    assert not has_stray_indices({"rows": matrix, "idf": sparse.eye_array(3)})
    (matrix.row if matrix.format == "coo" else matrix.indices)[0] = index
    assert has_stray_indices({"rows": matrix})


def test_an_empty_sparse_matrix_is_checked():
    matrix = sparse.csr_array((2, 2))
    matrix.indptr[1] = 9
    assert has_stray_indices(matrix)


def test_search_trees_are_checked():
    tree = KDTree(X, leaf_size=5)
    assert not has_stray_indices([tree])
    np.asarray(tree.get_arrays()[1])[0] = len(X)
    assert has_stray_indices([tree])
