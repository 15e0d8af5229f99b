"""Values that every other layer shares. SI units, with the unit in the name."""
