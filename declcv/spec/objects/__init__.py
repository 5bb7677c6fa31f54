"""Writing scikit-learn's own objects as a spec, which stays plain data and refers to them by name."""
