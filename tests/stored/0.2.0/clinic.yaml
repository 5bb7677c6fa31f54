data:
  path: clinic.csv
  test: second.csv
  target: outcome
  positive: ill
  id: patient
  missing: {lab: [-9]}
  where: "age >= 18"
  derive: {month: "month(seen)", lab_per_kg: "lab / weight"}
  drop: [seen]
pipeline:
  - columns:
      - {select: numeric, steps: [SimpleImputer, StandardScaler]}
      - {select: categorical, steps: [OneHotEncoder]}
model: [LogisticRegression, GaussianNB]
grid: {logisticregression.C: [0.1, 1]}
validation: {n_splits: 3}
metrics: [roc_auc, sensitivity, brier]
threshold: {sensitivity: 0.8}
analyses: {subgroups: [dose], importance: true, permutation_test: 19, learning_curve: true}
gates: [{metric: test.roc_auc, min: 0.6}]
