version: 1
name: wards
seed: 0
threads: 1
data:
  path: ../wards.csv
  target: outcome
  drop: []
  groups: ward
  group_duplicates: false
  positive: ill
  types: {}
  encoding: utf-8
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
model: {name: model, use: LogisticRegression}
grid:
  model.C: [0.1, 1]
search:
  method: grid
  select: best
  prefer: {}
validation: {scheme: stratified_group_kfold, n_splits: 3, shuffle: false, repeats: 1, nested: true, train_scores: false}
metrics: [brier, f1]
gates: []
checks:
  mute: []
