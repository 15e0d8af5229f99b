"""What the daemon keeps: recordings of its input, and a database of flights, alerts and health."""
