"""The commands: parse, call the library, and hand the answer to a view."""
