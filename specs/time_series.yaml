# Each fold trains on the past and tests on the next 60 days, after a gap of a week.
data: {path: data/rentals.csv, target: rentals, time: date}
model: Ridge
validation: {scheme: time_series, n_splits: 6, test_size: 60, gap: 7}
metrics: [mae, r2]
