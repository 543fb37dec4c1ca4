"""Black-box maximisation over the unit cube, independent of the estimator that is tuned."""
