# Ten independent random splits. Their number and their sizes are set separately.
data: {builtin: diabetes}
model: {use: Ridge, with: {alpha: 0.1}}
validation: {scheme: shuffle_split, n_splits: 10, test_size: 0.2}
