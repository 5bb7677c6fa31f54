"""The work around a run: starting a spec, reviewing reports, and saving and using the winner."""
