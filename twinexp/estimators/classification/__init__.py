"""The twin classifiers, one file for each family. A class with a `name` is registered on import."""
