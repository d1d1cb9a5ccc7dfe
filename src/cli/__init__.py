"""The command line: parse, call, render. The only code that prints or exits."""
