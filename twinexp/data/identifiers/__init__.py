"""Detection of identifier columns, which are not features and can require `groups`."""
