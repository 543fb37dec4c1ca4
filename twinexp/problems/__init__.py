"""Plane problems and their losses, stated independently of any solver."""
