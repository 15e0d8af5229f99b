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


@dataclass(frozen=True)
class Architecture:
    features: int
    goals: int = 30
    candidates: int = 20
    goal_width: int = 384
    goal_depth: int = 4
    social_width: int = 64
    path_width: int = 256
    path_depth: int = 2
    dropout: float = 0.1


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
        self.estimator = GoalEstimator(a.features, a.goal_width, a.goal_depth, a.goals, a.dropout)
        self.cropper = GoalCropper(a.goal_width, a.social_width, a.goals)
        self.generator = PathGenerator(a.features, a.path_width, a.path_depth, a.dropout)

    @torch.inference_mode()
    def predict(self, seen: Observation, noise: Tensor, sampling: Sampling) -> tuple[Tensor, Tensor]:
        """Paths in the own frame (N, K, PATH_STEPS, 3) and their probabilities (N, K), likeliest first.

        `noise` is (N, goals, PATH_STEPS, 3): each goal keeps its own, so paths hold still when ranks change.
        """
        hidden, goals, logits = self.estimator(seen)
        logits, kept = self.cropper(seen, hidden, goals, logits).topk(self.architecture.candidates)
        goals, noise = (tensor.take_along_dim(kept[..., None, None], 1) for tensor in (goals, noise))
        paths = self.generator.sample(
            seen.features, goals, noise * sampling.temperature, sampling.steps, sampling.guidance
        )
        return paths, logits.softmax(-1)

    def loss(self, seen: Observation, future: Tensor, trust: Tensor, softness_km: float) -> Tensor:
        """`future` (N, PATH_STEPS, 3) is in the own frame; `trust` (N, PATH_STEPS) is 0 where it is unknown.

        The goal nearest the truth takes the gradient, shared with its rivals by `softness_km`.
        """
        hidden, goals, logits = self.estimator(seen)
        joint = self.cropper(seen, hidden, goals, logits)
        goal_trust = trust[:, GOAL_STEPS] * trust.new_tensor([0.25, 0.25, 0.5])
        error = (distance(goals, future[:, None, GOAL_STEPS]) * goal_trust[:, None]).sum(-1)
        kept_error = error.gather(1, joint.topk(self.architecture.candidates).indices)

        def nearest(errors: Tensor) -> Tensor:
            return (-errors.detach() / softness_km).softmax(-1)

        goal_loss = (nearest(kept_error) * kept_error).sum(-1)
        goal_loss = goal_loss + _CROPPED_GOAL_WEIGHT * (nearest(error) * error).sum(-1)
        # A future that is cut short says little about which goal was right.
        surprise = -(nearest(error) * (joint.log_softmax(-1) + 0.2 * logits.log_softmax(-1))).sum(-1)
        best_goal = goals.detach()[torch.arange(len(goals)), error.argmin(1)]
        path_loss = self._path_loss(seen.features, best_goal, future, trust)
        return (goal_loss + _SCORE_WEIGHT * surprise * goal_trust.sum(-1) + path_loss).mean()

    def _path_loss(self, features: Tensor, goal: Tensor, future: Tensor, trust: Tensor) -> Tensor:
        # A path with holes cannot be noised, so it trains the step that starts from noise alone.
        level = torch.where((trust > 0).all(1), (1.3 * torch.rand_like(trust[:, 0])).clamp(max=1), 1.0)
        noisy = add_noise(to_displacements(future), torch.randn_like(future), level)
        has_goal = (torch.rand_like(level) > _GOAL_DROPOUT).float()
        clean = self.generator(self.generator.encoder(features), noisy, level, goal, has_goal)
        return (distance(to_path(clean), future) * trust).mean(-1)
