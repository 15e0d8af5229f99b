"""Fits generated flights to a field: to its runways, its wind and its aircraft, and to each other."""
