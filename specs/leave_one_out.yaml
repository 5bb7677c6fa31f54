# Each row is tested alone, on a model trained on all the others. It suits very small tables.
# F1 means nothing on one row, so it is computed once on all the predictions.
data: {builtin: iris}
model: LinearDiscriminantAnalysis
validation: {scheme: leave_one_out}
metrics: [accuracy, f1_macro]
