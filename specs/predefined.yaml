# The folds come from a column: each season's penguins are tested on a model of the other two.
data:
  path: data/penguins.csv
  target: species
  features: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g]
pipeline: [SimpleImputer, StandardScaler]
model: LogisticRegression
validation: {scheme: predefined, column: year}
