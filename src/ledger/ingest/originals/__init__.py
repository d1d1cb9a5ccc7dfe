"""Keeps the records of logs and spans as their sources wrote them, and gives them back."""
