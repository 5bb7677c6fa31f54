"""The schema of the training table, which reads every later table: `data.test`, or data to predict."""
