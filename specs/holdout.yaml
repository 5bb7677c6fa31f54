# One split: train on 75% of the rows and test on the rest, with the classes in proportion.
# It is the quickest scheme, and has the widest interval.
data: {builtin: breast_cancer}
pipeline: [StandardScaler]
model: LogisticRegression
validation: {scheme: holdout, test_size: 0.25}
