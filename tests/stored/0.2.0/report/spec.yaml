version: 1
name: clinic
seed: 0
threads: 1
data:
  path: ../clinic.csv
  test: ../second.csv
  target: outcome
  drop: [seen]
  id: [patient]
  where: age >= 18
  derive: {month: month(seen), lab_per_kg: lab / weight}
  group_duplicates: false
  positive: ill
  types: {}
  encoding: utf-8
  missing:
    lab: ['-9']
pipeline:
- name: columntransformer
  columns:
  - name: numeric
    select: numeric
    steps:
    - {name: simpleimputer, use: SimpleImputer}
    - {name: standardscaler, use: StandardScaler}
  - name: categorical
    select: categorical
    steps:
    - {name: onehotencoder, use: OneHotEncoder}
model:
- {name: logisticregression, use: LogisticRegression}
- {name: gaussiannb, use: GaussianNB}
grid:
  logisticregression.C: [0.1, 1]
search:
  method: grid
  race: false
  select: best
  prefer: {}
validation: {scheme: stratified_kfold, n_splits: 3, shuffle: true, repeats: 1, nested: true, train_scores: false}
metrics: [roc_auc, sensitivity, brier]
threshold: {sensitivity: 0.8}
analyses:
  subgroups: [dose]
  importance: {repeats: 5}
  permutation_test: 19
  learning_curve: [0.1, 0.25, 0.5, 0.75, 1.0]
gates:
- {metric: test.roc_auc, min: 0.6, interval: false}
checks:
  mute: []
