"""The built-in optimizers. The registry imports every module of this package."""
