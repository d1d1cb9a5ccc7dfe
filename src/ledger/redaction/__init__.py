"""Removes secrets, and on request all content, from what is about to be stored."""
