# Each patient is tested alone, on a model trained on all the other patients.
data: {path: data/visits.csv, target: diagnosis, groups: patient}
model: LogisticRegression
validation: {scheme: leave_one_group_out}
