"""What a saved model may hold.

skops refuses every type that it doesn't know. These are the further ones that a spec without `--allow`
leads to. A name is judged as text, before anything is imported.
"""

import re
from collections.abc import Iterable, Sequence

from declcv.models.indices import TREE_TYPES

_NAMES = {
    "collections": "OrderedDict",
    "declcv.postprocess.calibration.adjustment": "Calibration",
    "declcv.postprocess.calibration.curves": "Isotonic Sigmoid",
    "declcv.postprocess.calibration.estimator": "CalibratedClassifier",
    "declcv.postprocess.interval.adjustment": "Bounds",
    "declcv.postprocess.interval.estimator": "IntervalRegressor",
    "declcv.targets.event.blending": "SurvivalBlend",
    "functools": "partial",
    "numpy": "dtype mean ravel",
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
    "scipy.interpolate._bsplines": "BSpline _BSpline",
    "scipy.optimize._optimize": "OptimizeResult",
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
    "sksurv.ensemble.boosting": "ComponentwiseGradientBoostingSurvivalAnalysis "
    "GradientBoostingSurvivalAnalysis _ComponentwiseLeastSquares",
    "sksurv.ensemble.forest": "ExtraSurvivalTrees RandomSurvivalForest",
    "sksurv.ensemble.survival_loss": "CensoredSquaredLoss CoxPH IPCWLeastSquaresError",
    "sksurv.functions": "StepFunction",
    "sksurv.kernels.clinical": "ClinicalKernelTransform",
    "sksurv.linear_model.aft": "IPCRidge",
    "sksurv.linear_model.coxnet": "CoxnetSurvivalAnalysis",
    "sksurv.linear_model.coxph": "BreslowEstimator CoxPHSurvivalAnalysis",
    "sksurv.preprocessing": "OneHotEncoder",
    "sksurv.svm.minlip": "HingeLossSurvivalSVM MinlipSurvivalAnalysis",
    "sksurv.svm.naive_survival_svm": "NaiveSurvivalSVM",
    "sksurv.svm.survival_svm": "FastKernelSurvivalSVM FastSurvivalSVM",
    "sksurv.tree.tree": "ExtraSurvivalTree SurvivalTree",
    "xgboost.core": "Booster",
    "xgboost.sklearn": "XGBClassifier XGBRegressor XGBRFClassifier XGBRFRegressor",
}
"""For each module, the trusted names in it, with spaces between them."""

_LISTED = {*TREE_TYPES, *(f"{module}.{name}" for module, names in _NAMES.items() for name in names.split())}
_FAMILIES = re.compile(
    r"sklearn\.model_selection\._split\.([A-Z]\w*)?(KFold|Split|Out)"
    r"|sklearn\.metrics\._dist_metrics\.(Euclidean|Manhattan|Chebyshev|Minkowski)Distance(32|64)"
    r"|sklearn\.metrics\._(classification|ranking|regression)\.[a-z]\w+"
    r"|skrub\._(cat|datetime|gap|minhash|similarity|string)_encoder\.\w+Encoder"
    r"|skrub\._(clean|to|duration)_[a-z_]+\.(Clean|To|DurationTo)[A-Z]\w+"
    r"|imblearn\.(over_sampling|under_sampling|combine)(\.[a-z_]+)+\.[A-Z]\w+(?<!Parallel)"
    r"|imblearn\.ensemble\._[a-z_]+\.(Balanced\w+|EasyEnsemble|RUSBoost)Classifier"
)
"""Trusted types that are too many to list: splitters, distances, metrics, encoders and samplers."""


def refused(types: Iterable[str], allow: Sequence[str] = ()) -> list[str]:
    """The dotted names of a saved model's types that are neither trusted nor in a module of `allow`."""
    allowed = tuple(f"{module}." for module in allow)
    return [
        name
        for name in types
        if not (name in _LISTED or _FAMILIES.fullmatch(name) or name.startswith(allowed))
    ]


def allow_options(types: Iterable[str]) -> str:
    """The `--allow` options under which a model with these types would load."""
    return " ".join(dict.fromkeys(f"--allow {name.rpartition('.')[0]}" for name in types))
