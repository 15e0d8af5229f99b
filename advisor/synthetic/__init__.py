"""Made-up flights, and a transponder to broadcast them."""
