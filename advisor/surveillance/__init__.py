"""Messages in, one scene a second out."""
