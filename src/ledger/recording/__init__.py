"""The ways in: the recorder, and the import of runtimes' logs."""
