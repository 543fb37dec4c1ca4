"""Writers of tables and documents, one module for each output format."""
