# Mixed columns with missing values. The search over C is nested by default.
data: {path: data/penguins.csv, target: species, drop: [year], missing: [NA]}
pipeline:
  - columns:
      - {select: numeric, steps: [SimpleImputer, StandardScaler]}
      - {select: categorical, steps: [{use: OneHotEncoder, with: {handle_unknown: ignore}}]}
model: {use: LogisticRegression, with: {max_iter: 1000}}
grid:
  model.C: {logspace: [-2, 3, 6]}
