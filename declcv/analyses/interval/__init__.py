"""How often the prediction intervals hold the actual value, and how wide they are."""
