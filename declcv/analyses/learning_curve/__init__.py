"""The learning curve: each fold's winner on growing parts of its training set."""
