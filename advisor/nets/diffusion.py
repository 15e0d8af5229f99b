"""Stage two: a diffusion model that turns a goal into a path."""

import math

import torch
from torch import Tensor, nn

from advisor.nets.layers import ResidualMlp
from advisor.nets.observation import AXIS_SCALE, GOAL_STEPS, PATH_STEPS

# Diffusion runs on the displacement of each step, in units that make it about 1.
_DISPLACEMENT_KM = (0.4, 0.4, 0.04)
_LEVEL_FEATURES = 8


class PathGenerator(nn.Module):
    """Predicts the clean path from a noisy one. It shares no encoder with the goal stage."""

    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(features, width), ResidualMlp(width, 1))
        self.inputs = nn.Linear(3 * PATH_STEPS + 3 * len(GOAL_STEPS) + 1 + _LEVEL_FEATURES, width)
        self.denoiser = nn.Sequential(ResidualMlp(width, depth), nn.Linear(width, 3 * PATH_STEPS))

    def forward(
        self, context: Tensor, noisy: Tensor, level: Tensor, goal: Tensor, has_goal: Tensor
    ) -> Tensor:
        """Clean displacements (..., PATH_STEPS, 3). `level` runs from 0 (clean) to 1 (noise alone)."""
        goal = goal * has_goal[..., None, None]
        frequencies = torch.arange(1, _LEVEL_FEATURES + 1, device=level.device) * math.pi / 2
        inputs = [
            noisy.flatten(-2),
            (goal / goal.new_tensor(AXIS_SCALE)).flatten(-2) / 2,
            has_goal[..., None],
            (level[..., None] * frequencies).cos(),
        ]
        correction = self.denoiser(context + self.inputs(torch.cat(inputs, -1))).float()
        steps_per_leg = PATH_STEPS // len(GOAL_STEPS)
        straight_legs = to_displacements(goal).repeat_interleave(steps_per_leg, -2) / steps_per_leg
        return straight_legs + 0.3 * correction.unflatten(-1, (PATH_STEPS, 3))

    def sample(self, features: Tensor, goals: Tensor, noise: Tensor, steps: int, guidance: float) -> Tensor:
        """DDIM from `noise` (N, K, PATH_STEPS, 3) to paths, with classifier-free guidance toward `goals`."""
        context = self.encoder(features)[:, None]
        ones = noise.new_ones(noise.shape[:2])
        noisy = clean = noise
        for step in range(steps, 0, -1):
            level = ones * step / steps
            clean = self(context, noisy, level, goals, ones)
            if guidance:
                clean = (1 + guidance) * clean - guidance * self(context, noisy, level, goals, 0 * ones)
            signal, spread = _schedule(level)
            noisy = add_noise(clean, (noisy - signal * clean) / spread, ones * (step - 1) / steps)
        return to_path(clean)


def add_noise(clean: Tensor, noise: Tensor, level: Tensor) -> Tensor:
    signal, spread = _schedule(level)
    return signal * clean + spread * noise


def to_displacements(path: Tensor) -> Tensor:
    return path.diff(dim=-2, prepend=torch.zeros_like(path[..., :1, :])) / path.new_tensor(_DISPLACEMENT_KM)


def to_path(displacements: Tensor) -> Tensor:
    return (displacements * displacements.new_tensor(_DISPLACEMENT_KM)).cumsum(-2)


def _schedule(level: Tensor) -> tuple[Tensor, Tensor]:
    angle = level[..., None, None] * math.pi / 2
    return angle.cos(), angle.sin()
