# All of a patient's visits fall in one fold, so the score is that on new patients.
data: {path: data/visits.csv, target: diagnosis, groups: patient}
model: LogisticRegression
validation: {scheme: group_kfold, n_splits: 5}
