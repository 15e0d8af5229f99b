"""Bytes and files in, messages out."""
