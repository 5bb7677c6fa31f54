# A search over a preprocessing step and a model, which takes the strongest
# regularisation that is within one standard error of the best.
data: {builtin: diabetes}
pipeline:
  - StandardScaler
  - {name: terms, use: PolynomialFeatures}
model: Ridge
grid:
  terms.degree: [1, 2]
  model.alpha: {logspace: [-1, 4, 11]}
search: {select: one_standard_error, prefer: {terms.degree: low, model.alpha: high}}
metrics: [rmse, r2]
gates:
  - {metric: r2, min: 0.3, interval: true}
