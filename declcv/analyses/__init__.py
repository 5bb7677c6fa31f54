"""Further questions about a finished search. Each is one file, and asks the run's evaluator for its fits."""
