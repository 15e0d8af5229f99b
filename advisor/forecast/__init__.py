"""A scene in, candidate paths out."""
