"""The `[alerts]` table of the configuration."""

from pydantic import BaseModel, ConfigDict, Field


class AlertSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # The terminal-area volume of DO-365B.
    horizontal_ft: float = Field(default=1500, gt=0, le=30_000)
    vertical_ft: float = Field(default=450, gt=0, le=5000)
    airborne_horizon_s: float = Field(default=45, gt=0, le=120)
    airborne_probability: float = Field(default=0.25, gt=0, le=1)
    intent_probability: float = Field(default=0.25, gt=0, le=1)
    warning_time_s: float = Field(default=20, ge=0, le=120)
    warning_probability: float = Field(default=0.6, gt=0, le=1)
