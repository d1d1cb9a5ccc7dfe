"""Corrects what an earlier edition of a reader recorded, by appending retractions and new events."""
