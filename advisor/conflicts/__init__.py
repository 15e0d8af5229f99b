"""Candidate paths in, alerts out."""
