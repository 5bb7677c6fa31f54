# Patients stay whole, and the folds have the classes in similar proportions.
# This is the default for a classifier with groups.
data: {path: data/visits.csv, target: diagnosis, groups: patient, positive: ill}
model: LogisticRegression
validation: {scheme: stratified_group_kfold, n_splits: 5}
metrics: [roc_auc, recall]
