"""What a saved model may hold.

skops refuses every type that it doesn't know. These are the further ones that a spec without `--allow`
leads to. A name is judged as text, before anything is imported.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

_TREE = "sklearn.tree._tree.Tree"
_BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
_SEARCH_TREES = ("sklearn.neighbors._kd_tree.KDTree", "sklearn.neighbors._ball_tree.BallTree")
_INDEXED = (_TREE, _BOOSTED_TREE, *_SEARCH_TREES)
"""Native code follows the indices in these without checking them, so `has_stray_indices` does."""

_NAMES = {
    "collections": "OrderedDict",
    "functools": "partial",
    "numpy": "dtype mean ravel",
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
    "scipy.interpolate._bsplines": "BSpline _BSpline",
    "scipy.sparse._coo": "coo_array coo_matrix",
    "scipy.sparse._csc": "csc_array csc_matrix",
    "scipy.sparse._csr": "csr_array csr_matrix",
    "scipy.sparse._dia": "dia_array dia_matrix",
    "sklearn._loss.loss": "HalfTweedieLoss HalfTweedieLossIdentity",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.cluster._bisect_k_means": "_BisectingTree",
    "sklearn.cluster._kmeans": "_kmeans_single_elkan _kmeans_single_lloyd",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif mutual_info_regression",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif f_regression r_regression",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels": "ConstantKernel DotProduct ExpSineSquared Exponentiation Matern "
    "Product RationalQuadratic RBF Sum WhiteKernel",
    "sklearn.impute._iterative": "IterativeImputer _ImputerTriplet",
    "sklearn.metrics._scorer": "_CurveScorer _Scorer",
    "sklearn.metrics.pairwise": "euclidean_distances",
    "sklearn.multiclass": "_ConstantPredictor",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.utils._bunch": "Bunch",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
    "sklearn.utils.validation": "check_array",
    "catboost.core": "CatBoostClassifier CatBoostRegressor",
    "imblearn.metrics.pairwise": "ValueDifferenceMetric",
    "imblearn.pipeline": "Pipeline",
    "lightgbm.basic": "Booster",
    "lightgbm.sklearn": "LGBMClassifier LGBMRegressor",
    "skrub._apply_to_cols": "ApplyToCols",
    "skrub._apply_to_each_col": "ApplyToEachCol",
    "skrub._check_input": "CheckInputDataFrame",
    "skrub._dataframe._common": "is_any_date is_categorical is_numeric",
    "skrub._drop_uninformative": "DropUninformative",
    "skrub._select_cols": "Drop DropCols SelectCols",
    "skrub._squashing_scaler": "SquashingScaler",
    "skrub._table_vectorizer": "Cleaner PassThrough ShortReprDict TableVectorizer _created_by_predicate",
    "skrub._utils": "LRUDict",
    "skrub.selectors._base": "All And Cols Filter Sub",
    "skrub.selectors._selectors": "_cardinality_below",
    "xgboost.core": "Booster",
    "xgboost.sklearn": "XGBClassifier XGBRegressor XGBRFClassifier XGBRFRegressor",
}
_LISTED = {*_INDEXED, *(f"{module}.{name}" for module, names in _NAMES.items() for name in names.split())}
_FAMILIES = re.compile(
    r"sklearn\.model_selection\._split\.([A-Z]\w*)?(KFold|Split|Out)"
    r"|sklearn\.metrics\._dist_metrics\.(Euclidean|Manhattan|Chebyshev|Minkowski)Distance(32|64)"
    r"|sklearn\.metrics\._(classification|ranking|regression)\.[a-z]\w+"
    r"|skrub\._(cat|datetime|gap|minhash|similarity|string)_encoder\.\w+Encoder"
    r"|skrub\._(clean|to|duration)_[a-z_]+\.(Clean|To|DurationTo)[A-Z]\w+"
    r"|imblearn\.(over_sampling|under_sampling|combine)(\.[a-z_]+)+\.[A-Z]\w+(?<!Parallel)"
    r"|imblearn\.ensemble\._[a-z_]+\.(Balanced\w+|EasyEnsemble|RUSBoost)Classifier"
)


def refused(types: Iterable[str], allow: Sequence[str] = ()) -> list[str]:
    """Those of the dotted names that are neither known nor in an allowed module."""
    allowed = tuple(f"{module}." for module in allow)
    return [
        name
        for name in types
        if not (name in _LISTED or _FAMILIES.fullmatch(name) or name.startswith(allowed))
    ]


def allow_options(types: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(f"--allow {name.rpartition('.')[0]}" for name in types))


def has_stray_indices(model: Any) -> bool:
    """Whether a tree or sparse matrix points outside itself, or at a feature that its owner doesn't take."""
    return not all(_is_sound(*part) for part in _indexed(model, 0, set()))


def _indexed(value: Any, width: int, seen: set[tuple[int, int]]) -> Iterator[tuple[str, Any, int]]:
    """Each tree and sparse matrix, with its type's name and the number of features that it will be given."""
    if (id(value), width) in seen:
        return
    seen.add((id(value), width))
    parts: Iterable[Any] = ()
    if (name := f"{type(value).__module__}.{type(value).__name__}") in _INDEXED or sparse.issparse(value):
        yield name, value, width
    elif isinstance(value, dict):
        parts = value.values()
    elif isinstance(value, list | tuple | set):
        parts = value
    elif isinstance(value, np.ndarray):
        parts = value.flat if value.dtype == object else ()
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        parts, width = vars(value).values(), vars(value).get("n_features_in_", width)
        if isinstance(value, GradientBoostingClassifier | GradientBoostingRegressor):
            # Its rows go straight to the trees, past the estimators that hold them.
            parts = [*parts, *(stage.tree_ for stage in np.ravel(getattr(value, "estimators_", ())))]
    for part in parts:
        yield from _indexed(part, width, seen)


def _is_sound(name: str, tree: Any, width: int) -> bool:
    if sparse.issparse(tree):
        return _is_sound_matrix(tree)
    if name in _SEARCH_TREES:
        rows, order, nodes, _ = map(np.asarray, tree.get_arrays())
        inner = np.flatnonzero(nodes["is_leaf"] == 0)
        ends = (nodes["idx_start"], nodes["idx_end"])
        return (
            _within(order, 0, len(rows))
            and _within(ends, 0, len(order) + 1)
            and _within(2 * inner + 2, 0, len(nodes))
        )
    if name == _BOOSTED_TREE:
        nodes = tree.nodes
        inner, count = np.flatnonzero(nodes["is_leaf"] == 0), len(nodes)
        left, right, feature = nodes["left"], nodes["right"], nodes["feature_idx"]
        sets = nodes["bitset_idx"][inner][nodes["is_categorical"][inner] != 0]
        if not _within(sets, 0, len(tree.raw_left_cat_bitsets)):
            return False
    elif (count := tree.node_count) == tree.capacity:
        left, right, feature = tree.children_left, tree.children_right, tree.feature
        inner = np.flatnonzero(left != -1)
    else:
        return False
    # Children come after their parent, so no path can loop.
    return (
        count > 0
        and _within((left[inner], right[inner]), inner + 1, count)
        and _within(feature[inner], 0, width)
    )


def _is_sound_matrix(matrix: Any) -> bool:
    try:
        if matrix.format in ("csr", "csc"):
            matrix.check_format(full_check=True)
            return bool((np.diff(matrix.indptr) >= 0).all())  # SciPy skips this for an empty matrix.
        # The constructors of these two formats check their indices.
        indices = matrix.coords if matrix.format == "coo" else matrix.offsets
        type(matrix)((matrix.data, indices), shape=matrix.shape)
    except (ValueError, AttributeError):
        return False
    return True


def _within(indices: Any, start: Any, stop: int) -> bool:
    indices = np.asarray(indices)
    return bool(((indices >= start) & (indices < stop)).all())
