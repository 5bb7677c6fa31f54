"""From a spec to an experiment that is ready to run: data read, folds made, all checked, nothing fitted."""
