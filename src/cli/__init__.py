"""The command line: parse, call, render. The only code that prints or exits."""

import atexit
import gc

# By default, a collection runs after each 700 new objects and at exit. Most of ours live to the end.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
