# Random splits with the classes in proportion. A small train_size shows how few rows are enough.
data: {builtin: digits}
model: SVC
validation: {scheme: stratified_shuffle_split, n_splits: 10, train_size: 0.2, test_size: 0.2}
