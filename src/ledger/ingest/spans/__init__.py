"""Turns spans into events as their ancestors arrive."""
