# Every row is tested once, by a model that was trained on the other four fifths.
# The repeats average over three ways to draw the folds.
data: {builtin: diabetes}
model: {use: Ridge, with: {alpha: 0.1}}
validation: {scheme: kfold, n_splits: 5, repeats: 3}
