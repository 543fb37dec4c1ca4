"""Sequential minimal optimisation (SMO) of the C-SVM dual. `solver` states the problem and the method."""
