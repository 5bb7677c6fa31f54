# Each fold has the classes in the same proportions. This is the default for classifiers.
data: {builtin: wine}
pipeline: [StandardScaler]
model: LogisticRegression
validation: {scheme: stratified_kfold, n_splits: 5, train_scores: true}
metrics: [accuracy, log_loss]
