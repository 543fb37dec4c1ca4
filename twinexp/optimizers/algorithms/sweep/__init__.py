"""The default optimizer, which scores a lattice of cheap parameters at each value of the costly ones."""
