"""The standard atmosphere, by which a transponder turns pressure into altitude."""

_SEA_LEVEL_HPA, _SCALE_M, _EXPONENT = 1013.25, 44_330.8, 0.190263
INHG_HPA = 33.8639


def pressure_alt_m(elevation_m: float, altimeter_hpa: float) -> float:
    """What an aircraft that stands on the field reports."""
    return elevation_m + _SCALE_M * (1 - (altimeter_hpa / _SEA_LEVEL_HPA) ** _EXPONENT)


def altimeter_hpa(elevation_m: float, field_alt_m: float) -> float:
    return _SEA_LEVEL_HPA * (1 - (field_alt_m - elevation_m) / _SCALE_M) ** (1 / _EXPONENT)
