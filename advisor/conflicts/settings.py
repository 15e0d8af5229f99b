"""The `[alerts]` table of the configuration. `policy` shows how its thresholds are used."""

import numpy as np
from pydantic import Field

from advisor.domain.mute import Mute
from advisor.domain.settings_file import Table
from advisor.domain.units import FOOT_M

# The defaults of release 0.3.0.
_FORMER_AIRBORNE = 0.55
_FORMER_NEAR_PASS = 0.5
# A fit: by horizon, the probability of a conflict that alerts as often as that near pass did.
_HORIZONS_S = (35, 40)
_LIKE_A_NEAR_PASS = (0.21, 0.28)


class AlertSettings(Table):
    # The conflict volume. The default is the terminal-area volume of DO-365B.
    horizontal_ft: float = Field(default=1500, gt=0, le=30_000)
    vertical_ft: float = Field(default=450, gt=0, le=5000)
    # These times and probabilities were chosen on the validation days.
    airborne_horizon_s: float = Field(default=35, gt=0, le=120)
    caution_probability: float = Field(default=0.21, gt=0, le=1)
    intent_probability: float = Field(default=0.2, gt=0, le=1)
    runway_probability: float = Field(default=0.6, gt=0, le=1)
    warning_time_s: float = Field(default=20, ge=0, le=120)
    warning_probability: float = Field(default=0.6, gt=0, le=1)
    # The alert area is a cylinder around the middle of the main runway, up to this height above the field.
    # Its size is a judgement.
    area_radius_nm: float = Field(default=8, gt=0, le=300)
    area_height_ft: float = Field(default=5000, gt=0, le=100_000)
    # The standing exceptions, each written as `[[alerts.mute]]`.
    mute: tuple[Mute, ...] = ()

    # Release 0.3.0 had these two in place of `caution_probability`; see `caution_threshold`.
    airborne_probability: float | None = Field(default=None, gt=0, le=1)
    near_pass_probability: float | None = Field(default=None, gt=0, le=1)

    @property
    def caution_threshold(self) -> float:
        """Gives `caution_probability`, or what comes to the same as the two settings that it replaces.

        Either of those raised an alert. A near pass that had to be certain never came first.
        """
        if "caution_probability" in self.model_fields_set or not (
            self.airborne_probability or self.near_pass_probability
        ):
            return self.caution_probability
        near_pass = self.near_pass_probability or _FORMER_NEAR_PASS
        like_former = np.interp(self.airborne_horizon_s, _HORIZONS_S, _LIKE_A_NEAR_PASS)
        as_conflict = np.interp(near_pass, (0, _FORMER_NEAR_PASS, 1), (0, like_former, 1))
        return min(self.airborne_probability or _FORMER_AIRBORNE, float(as_conflict))

    @property
    def volume_m(self) -> tuple[float, float]:
        """The horizontal and the vertical distance within which two aircraft are in conflict."""
        return self.horizontal_ft * FOOT_M, self.vertical_ft * FOOT_M
