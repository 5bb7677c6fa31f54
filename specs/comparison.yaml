# Three models on the same folds. Each gets a nested estimate, and each pair a paired test.
data: {builtin: breast_cancer}
model:
  - {name: logit, steps: [StandardScaler, {name: fit, use: LogisticRegression, with: {max_iter: 1000}}]}
  - {name: knn, steps: [StandardScaler, {name: fit, use: KNeighborsClassifier}]}
  - {name: tree, use: DecisionTreeClassifier}
grid:
  logit.fit.C: {logspace: [-2, 2, 5]}
  knn.fit.n_neighbors: {range: [1, 40, 4]}
  tree.max_depth: [1, 2, 4, 8, null]
metrics: [roc_auc, accuracy]
