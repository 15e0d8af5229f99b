"""GooDFlight: estimate goals, crop them, and generate a path for each that remains."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from advisor.nets.diffusion import PathGenerator, add_noise, to_displacements, to_path
from advisor.nets.goals import GoalCropper, GoalEstimator
from advisor.nets.layers import distance
from advisor.nets.observation import GOAL_STEPS, Observation

_GOAL_DROPOUT = 0.1
# The goals that are cropped away still learn a little, so that they can earn a place.
_CROPPED_GOAL_WEIGHT = 0.1
_SCORE_WEIGHT = 0.05
_WAYPOINT_WEIGHTS = (0.15, 0.2, 0.65)
# Per km. It spends some goals on what is rare, such as leaving the pattern.
_LARGE_MISS_WEIGHT = 1.5


@dataclass(frozen=True)
class Architecture:
    features: int
    goals: int = 30
    candidates: int = 20
    goal_width: int = 256
    goal_depth: int = 4
    social_width: int = 64
    path_width: int = 192
    path_depth: int = 2


@dataclass(frozen=True)
class Sampling:
    steps: int = 2
    guidance: float = 0.0
    # The scale of the starting noise. The goals supply most of the variety.
    temperature: float = 0.3


class GooDFlight(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = a = architecture
        self.estimator = GoalEstimator(a.features, a.goal_width, a.goal_depth, a.goals)
        self.cropper = GoalCropper(a.goal_width, a.social_width, a.goals)
        self.generator = PathGenerator(a.features, a.path_width, a.path_depth)

    @torch.inference_mode()
    def predict(self, seen: Observation, noise: Tensor, sampling: Sampling) -> tuple[Tensor, Tensor, Tensor]:
        """Paths in the own frame (N, K, PATH_STEPS, 3), likeliest first, and their probabilities (N, K)
        among the neighbours, and as if the aircraft were alone.

        `noise` is (N, goals, PATH_STEPS, 3): each goal keeps its own, so paths hold still when ranks change.
        """
        hidden, goals, alone = self.estimator(seen)
        chance, worth = self.cropper(seen, hidden, goals, alone).unbind(1)
        kept = worth.topk(self.architecture.candidates).indices
        logits, order = chance.gather(1, kept).sort(descending=True)
        kept = kept.gather(1, order)
        goals, noise = (tensor.take_along_dim(kept[..., None, None], 1) for tensor in (goals, noise))
        paths = self.generator.sample(
            seen.features, goals, noise * sampling.temperature, sampling.steps, sampling.guidance
        )
        return paths, logits.softmax(-1), alone[:, 0].gather(1, kept).softmax(-1)

    def loss(self, seen: Observation, future: Tensor, trust: Tensor, softness_km: float) -> Tensor:
        """`future` (N, PATH_STEPS, 3) is in the own frame; `trust` (N, PATH_STEPS) is 0 where it is unknown.

        The goal nearest the truth takes the gradient, shared with its rivals by `softness_km`.
        """
        hidden, goals, alone = self.estimator(seen)
        chance, worth = self.cropper(seen, hidden, goals, alone).unbind(1)
        kept = worth.topk(self.architecture.candidates).indices
        goal_trust = trust[:, GOAL_STEPS] * trust.new_tensor(_WAYPOINT_WEIGHTS)
        error = (distance(goals, future[:, None, GOAL_STEPS]) * goal_trust[:, None]).sum(-1)
        kept_error = error.gather(1, kept)
        nearest, nearest_kept = ((-e.detach() / softness_km).softmax(-1) for e in (error, kept_error))

        goal_loss = (nearest_kept * (kept_error + _LARGE_MISS_WEIGHT * kept_error**2)).sum(-1)
        goal_loss = goal_loss + _CROPPED_GOAL_WEIGHT * (nearest * error).sum(-1)
        score_loss = (
            _cross_entropy(chance.gather(1, kept), nearest_kept)
            + 0.2 * _cross_entropy(alone[:, 0], nearest)
            + 3 * _cross_entropy(worth, _gain(error.detach(), kept))
        )
        best = kept.gather(1, kept_error.argmin(1, keepdim=True))
        best_goal = goals.detach().take_along_dim(best[..., None, None], 1)[:, 0]
        path_loss = self._path_loss(seen.features, best_goal, future, trust)
        # A future that is cut short says little about which goal was right.
        return (goal_loss + _SCORE_WEIGHT * score_loss * goal_trust.sum(-1) + path_loss).mean()

    def _path_loss(self, features: Tensor, goal: Tensor, future: Tensor, trust: Tensor) -> Tensor:
        # A path with holes cannot be noised, so it trains the step that starts from noise alone.
        level = torch.where((trust > 0).all(1), (1.3 * torch.rand_like(trust[:, 0])).clamp(max=1), 1.0)
        noisy = add_noise(to_displacements(future), torch.randn_like(future), level)
        has_goal = (torch.rand_like(level) > _GOAL_DROPOUT).float()
        clean = self.generator(self.generator.encoder(features), noisy, level, goal, has_goal)
        return (distance(to_path(clean), future) * trust).mean(-1)


def _gain(error: Tensor, kept: Tensor) -> Tensor:
    """By how much each goal (N, G) beats the best of the other kept goals."""
    best, second = error.gather(1, kept).topk(2, largest=False).values.split(1, dim=1)
    rival = best.expand_as(error).scatter(1, kept, second.expand_as(kept))
    return (rival - error).clamp(min=0)


def _cross_entropy(logits: Tensor, weights: Tensor) -> Tensor:
    return -(weights * logits.log_softmax(-1)).sum(-1)
