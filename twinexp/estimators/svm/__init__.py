"""The standard C-SVM, as a baseline for the twin models."""
