# Good settings and ranges for common models, as `declcv init` writes them.
#
# The keys of an entry apply to every kind of target. Those under a kind's name apply to it alone, and an
# entry serves only the kinds that it names. `Ranges` in ranges.py describes the keys. `--model` takes the
# first entry that uses the class. Every model gets scaled numbers and coded labels.

linear:
  classification:
    use: LogisticRegression
    with: {max_iter: 1000}
    grid: {C: [0.001, 0.01, 0.1, 1, 10, 100, 1000]}
    seconds: [0.01, 0.15]
  regression:
    use: Ridge
    grid: {alpha: [0.001, 0.1, 1, 10, 100, 1000, 100000]}
    seconds: [0.01, 0.05]
  survival:
    use: sksurv.linear_model.CoxPHSurvivalAnalysis
    grid: {alpha: [0.01, 1, 10, 100, 1000, 100000]}
    seconds: [0.5, 50]

words:
  remark: on every word of the texts
  classification:
    use: LogisticRegression
    with: {max_iter: 1000}
    grid: {C: [1, 10]}
  regression:
    use: Ridge
    grid: {alpha: [0.3, 3]}
  seconds: [0.05, 0.3]

splines:
  remark: a smooth curve for each number
  before:
    - name: curves
      columns:
        - select: {pattern: "^num__(?!missingindicator)"}
          steps:
            - {use: FunctionTransformer, with: {func: {ref: numpy.arcsinh}}}
            - {use: SplineTransformer, with: {n_knots: 6, degree: 2, extrapolation: linear}}
      remainder: passthrough
  classification:
    use: LogisticRegression
    with: {max_iter: 1000}
    grid: {C: [0.2, 3]}
    seconds: [0.02, 1]
  regression:
    use: Ridge
    grid: {alpha: [0.1, 5]}
    seconds: [0.02, 0.5]

kernel:
  remark: close to an SVM, and quick on many rows
  before:
    - &squash {name: squash, use: FunctionTransformer, with: {func: {ref: numpy.arcsinh}}}
    - {name: rbf, use: Nystroem, with: {n_components: 300}}
  grid_before: {rbf.gamma: [0.3, 1.2]}
  per_feature: [rbf.gamma]
  classification:
    use: LogisticRegression
    with: {max_iter: 1000}
    grid: {C: [2, 30]}
  regression:
    use: Ridge
    grid: {alpha: [0.03, 0.5]}
  seconds: [0.02, 1]

mlp:
  before: [*squash]
  with: {hidden_layer_sizes: [24], activation: tanh, solver: lbfgs, tol: 0.001, max_iter: 1000}
  grid: {alpha: {loguniform: [0.5, 30]}}
  classification: {use: MLPClassifier}
  regression: {use: MLPRegressor, scales_target: true}
  seconds: [0.02, 0.9]

lightgbm:
  classification: {use: lightgbm.LGBMClassifier}
  regression: {use: lightgbm.LGBMRegressor}
  with: {n_estimators: 2000, learning_rate: 0.05, subsample: 0.8, subsample_freq: 1}
  early_stopping: 40
  rounds: n_estimators
  grid:
    num_leaves: {lograndint: [4, 64]}
    min_child_samples: {lograndint: [2, 60]}
    colsample_bynode: {uniform: [0.2, 0.9]}
    reg_lambda: {loguniform: [0.1, 30]}
  on_many_rows:
    num_leaves: {lograndint: [6, 160]}
  seconds: [0.05, 1.5]

# On a small table, a tenth of the rows says little about when to stop, and is missed in training.
lightgbm_fixed:
  remark: on all training rows; both lengths come from one fit
  classification: {use: lightgbm.LGBMClassifier}
  regression: {use: lightgbm.LGBMRegressor}
  with: &fixed
    learning_rate: 0.045
    min_child_samples: 6
    colsample_bynode: 0.5
    subsample: 0.8
    subsample_freq: 1
    reg_lambda: 1
    max_bin: 127
  grid: &lengths {n_estimators: [140, 560], num_leaves: [20, 5]}
  seconds: [0.14, 1.5]

lightgbm_random:
  remark: with random splits, which smooth it
  classification: {use: lightgbm.LGBMClassifier}
  regression: {use: lightgbm.LGBMRegressor}
  with: {<<: *fixed, learning_rate: 0.065, extra_trees: true}
  grid: *lengths
  seconds: [0.08, 1.3]

catboost:
  classification: {use: catboost.CatBoostClassifier}
  regression: {use: catboost.CatBoostRegressor}
  with: {iterations: 1500, learning_rate: 0.08, border_count: 128}
  early_stopping: 80
  rounds: iterations
  grid:
    depth: {randint: [4, 9]}
    rsm: {uniform: [0.15, 0.7]}
    l2_leaf_reg: {loguniform: [0.5, 20]}
  seconds: [0.08, 3]

xgboost:
  classification: {use: xgboost.XGBClassifier}
  regression: {use: xgboost.XGBRegressor}
  with: {n_estimators: 2000, learning_rate: 0.05, subsample: 0.8}
  early_stopping: 40
  rounds: n_estimators
  grid:
    max_depth: {randint: [2, 9]}
    min_child_weight: {loguniform: [0.3, 20]}
    colsample_bynode: {uniform: [0.2, 0.9]}
    reg_lambda: {loguniform: [0.3, 30]}
  seconds: [0.04, 2]

boosting:
  classification: {use: HistGradientBoostingClassifier}
  regression: {use: HistGradientBoostingRegressor}
  with: {max_iter: 1000, learning_rate: 0.06, l2_regularization: 1}
  early_stopping: 30
  rounds: max_iter
  grid:
    max_leaf_nodes: {lograndint: [4, 64]}
    min_samples_leaf: {lograndint: [2, 60]}
    max_features: {uniform: [0.2, 0.9]}
  on_many_rows:
    max_leaf_nodes: {lograndint: [6, 160]}
  seconds: [0.08, 2]

boosting_fixed:
  remark: on all training rows; both lengths come from one fit
  classification: {use: HistGradientBoostingClassifier}
  regression: {use: HistGradientBoostingRegressor}
  with: {learning_rate: 0.08, min_samples_leaf: 6, max_features: 0.4, l2_regularization: 1, early_stopping: false}
  grid: {max_iter: [75, 300], max_leaf_nodes: [16, 5]}
  seconds: [0.2, 1.5]

gradient_boosting:
  with: {learning_rate: 0.05, subsample: 0.8}
  grid:
    n_estimators: [120, 500]
    max_depth: {randint: [2, 7]}
    min_samples_leaf: {lograndint: [2, 60]}
    max_features: {uniform: [0.1, 0.7]}
  classification: {use: GradientBoostingClassifier}
  regression: {use: GradientBoostingRegressor}
  survival:
    use: sksurv.ensemble.GradientBoostingSurvivalAnalysis
    seconds: [3, 600]
  seconds: [0.2, 20]

forest:
  classification: {use: RandomForestClassifier}
  regression: {use: RandomForestRegressor}
  survival: &survival_forest
    use: sksurv.ensemble.RandomSurvivalForest
    grid: {min_samples_leaf: {lograndint: [3, 80]}}
    seconds: [1, 300]
  with: {n_estimators: 100}
  grid:
    min_samples_leaf: {lograndint: [1, 20]}
    max_features: {uniform: [0.1, 0.8]}
  seconds: [0.1, 8]

small_forest:
  classification: {use: RandomForestClassifier}
  regression: {use: RandomForestRegressor}
  with: {n_estimators: 50, max_features: 0.4}
  grid: {min_samples_leaf: [1, 5]}

extra_trees:
  classification: {use: ExtraTreesClassifier}
  regression: {use: ExtraTreesRegressor}
  survival: {<<: *survival_forest, use: sksurv.ensemble.ExtraSurvivalTrees}
  with: {n_estimators: 100, max_features: 0.6}
  grid: {min_samples_leaf: [1, 5]}
  seconds: [0.03, 5]

tree:
  classification: {use: DecisionTreeClassifier}
  regression: {use: DecisionTreeRegressor}
  survival: {use: sksurv.tree.SurvivalTree}
  grid:
    max_leaf_nodes: {lograndint: [2, 1000]}
    min_samples_leaf: {lograndint: [1, 100]}
  seconds: [0.01, 0.3]

svm:
  classification: {use: SVC}
  regression: {use: SVR, scales_target: true}
  grid:
    C: {loguniform: [0.1, 300]}
    gamma: {loguniform: [0.01, 5]}
  per_feature: [gamma]
  seconds: [0.05, 20]

neighbours:
  classification: {use: KNeighborsClassifier}
  regression: {use: KNeighborsRegressor}
  grid:
    n_neighbors: {lograndint: [1, 100]}
    weights: [uniform, distance]
  seconds: [0.01, 2]

linear_svm:
  classification: {use: LinearSVC}
  regression: {use: LinearSVR, scales_target: true}
  grid: {C: {loguniform: [0.0001, 10]}}
  seconds: [0.02, 2]

ridge:
  classification: {use: RidgeClassifier}
  grid: {alpha: [0.001, 0.1, 1, 10, 100, 1000, 100000]}
  seconds: [0.01, 0.05]

lasso:
  regression: {use: Lasso, scales_target: true}
  with: {max_iter: 5000}
  grid: {alpha: {loguniform: [0.00003, 0.3]}}
  seconds: [0.01, 1]

elastic_net:
  regression: {use: ElasticNet, scales_target: true, with: {max_iter: 5000}}
  survival:
    use: sksurv.linear_model.CoxnetSurvivalAnalysis
    grid: {alphas: [[0.0003], [0.001], [0.003], [0.01], [0.03], [0.1]], l1_ratio: [0.1, 0.9]}
  grid:
    alpha: {loguniform: [0.00003, 1]}
    l1_ratio: {uniform: [0.01, 0.15]}
  seconds: [0.01, 1]
