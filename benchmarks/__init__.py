"""`make bench`. docs/internals/benchmarks.md has the method and the figures."""
