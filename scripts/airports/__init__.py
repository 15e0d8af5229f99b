"""The steps of scripts/build_airports.py. What is "former" in them is OurAirports'."""
