"""Builders of the report's figures."""
