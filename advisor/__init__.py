"""Predicted paths and conflict alerts for airports without a tower."""
