# Random splits of whole patients. Here test_size is a share of the patients, not of the rows.
data: {path: data/visits.csv, target: diagnosis, groups: patient}
model: LogisticRegression
validation: {scheme: group_shuffle_split, n_splits: 10, test_size: 0.25}
