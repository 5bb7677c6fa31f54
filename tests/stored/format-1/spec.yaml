version: 1
name: stored
seed: 0
threads: 1
data:
  builtin: iris
  drop: []
  group_duplicates: false
  types: {}
  encoding: utf-8
pipeline: []
model:
- {name: kneighborsclassifier, use: KNeighborsClassifier}
- {name: gaussiannb, use: GaussianNB}
grid:
  kneighborsclassifier.n_neighbors: [1, 9, 500]
search:
  method: grid
  select: best
  prefer: {}
validation: {scheme: stratified_kfold, n_splits: 4, shuffle: true, repeats: 1, nested: true, train_scores: true}
metrics: [accuracy, log_loss]
gates:
- {metric: accuracy, min: 0.8, interval: true}
- {interval: false, check: id-column}
checks:
  mute: []
