"""scikit-learn estimators: short declarations of each model, on a shared engine."""
