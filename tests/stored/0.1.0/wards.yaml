data: {path: wards.csv, target: outcome, positive: ill, groups: ward}
pipeline:
  - columns:
      - {select: numeric, steps: [SimpleImputer, StandardScaler]}
      - {select: categorical, steps: [OneHotEncoder]}
model: LogisticRegression
grid: {model.C: [0.1, 1]}
validation: {n_splits: 3}
metrics: [brier, f1]
