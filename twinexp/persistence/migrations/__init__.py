"""Conversion of stored records and models from earlier formats. No other code knows those formats."""
