"""The wire schema, and the places that it is sent to."""
