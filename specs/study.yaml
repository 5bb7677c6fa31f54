# A whole prediction study: a nested search, a threshold, a second cohort and the analyses for a paper.
data:
  path: data/cohort.csv
  test: data/second_cohort.csv
  target: readmitted
  id: patient
pipeline:
  - columns:
      - {select: numeric, steps: [SimpleImputer, StandardScaler]}
      - {select: categorical, steps: [{use: OneHotEncoder, with: {drop: first}}]}
model: LogisticRegression
grid:
  model.C: [0.001, 1, 1000]
metrics: [log_loss, roc_auc, sensitivity, specificity, calibration_slope, calibration_intercept]
threshold: {sensitivity: 0.9}
analyses:
  subgroups: [sex, age]
  importance: true
  permutation_test: 19  # Enough for p = 0.05. A paper wants 999.
  learning_curve: true
gates:
  - {metric: test.roc_auc, min: 0.7}
