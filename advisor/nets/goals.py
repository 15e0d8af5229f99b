"""Stage one: goals for each aircraft alone, then their scores given everyone else's."""

import torch
from torch import Tensor, nn

from advisor.nets.layers import ResidualMlp, rotate, unrotate
from advisor.nets.observation import AXIS_SCALE, GOAL_STEPS, Observation

WAYPOINTS = len(GOAL_STEPS)
# Two aircraft are neighbours when any of their likeliest goals come this close at the same time.
_GRAPH_GOALS = 5
_GRAPH_DISTANCE_KM = 2.0
_ATTENTION_HEADS = 4


class GoalEstimator(nn.Module):
    def __init__(self, features: int, width: int, depth: int, goals: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(features, width), ResidualMlp(width, depth))
        # A waypoint is an offset in the own frame (3), plus one in the runway frame (2), plus a pull to the
        # runway's centre (2): some goals follow from the heading, and some are places.
        self.waypoints = nn.Linear(width, goals * WAYPOINTS * 7)
        self.scores = nn.Linear(width, 2 * goals)

    def forward(self, seen: Observation) -> tuple[Tensor, Tensor, Tensor]:
        """The encoding (N, W), goals in the own frame (N, G, WAYPOINTS, 3), and their scores (N, 2, G).

        The first score is the logit of being the nearest goal. The second is the worth of keeping the goal:
        an unlikely one can be worth much, if no other comes near it.
        """
        hidden = self.encoder(seen.features)
        own, shift, pull = (
            self.waypoints(hidden).float().view(len(hidden), -1, WAYPOINTS, 7).split([3, 2, 2], -1)
        )
        fixed = nn.functional.pad(0.5 * shift - 0.2 * pull * seen.position[:, None, None, :2], (0, 1))
        goals = own * own.new_tensor(AXIS_SCALE) + unrotate(fixed, seen.heading)
        return hidden, goals, self.scores(hidden).float().unflatten(1, (2, -1))


class GoalCropper(nn.Module):
    """Rescores each aircraft's goals by attention over its neighbours in the intention-conflict graph."""

    def __init__(self, width: int, social_width: int, goals: int) -> None:
        super().__init__()
        self.node = nn.Linear(width, social_width)
        self.edge = nn.Sequential(
            nn.Linear(2 * social_width + 6 + 3 * WAYPOINTS, social_width),
            nn.SiLU(),
            nn.Linear(social_width, social_width + _ATTENTION_HEADS),
        )
        self.rescore = nn.Sequential(
            nn.Linear(2 * social_width, social_width), nn.SiLU(), nn.Linear(social_width, 2 * goals)
        )

    def forward(self, seen: Observation, hidden: Tensor, goals: Tensor, scores: Tensor) -> Tensor:
        """The joint scores, (N, 2, G)."""
        count = len(hidden)
        likeliest = goals.detach().take_along_dim(scores[:, 0].topk(_GRAPH_GOALS).indices[..., None, None], 1)
        routes = rotate(likeliest, seen.heading) + seen.position[:, None, None]
        me, other = conflict_graph(routes, seen.tick)

        relative = torch.cat([seen.position[other, None], routes[other, 0]], 1) - seen.position[me, None]
        direction = nn.functional.pad(seen.heading[other, None], (0, 1))
        geometry = unrotate(
            torch.cat([relative / relative.new_tensor(AXIS_SCALE), direction], 1), seen.heading[me]
        )
        node = self.node(hidden).float()
        edge = self.edge(torch.cat([node[me], node[other], geometry.flatten(1)], 1)).float()

        weight = edge[:, :_ATTENTION_HEADS, None].clamp(-10, 10).exp()
        value = edge[:, _ATTENTION_HEADS:].unflatten(1, (_ATTENTION_HEADS, -1))
        # The ones are each aircraft's attention to itself, which brings no news.
        total = weight.new_ones(count, _ATTENTION_HEADS, 1).index_add(0, me, weight)
        social = value.new_zeros(count, *value.shape[1:]).index_add(0, me, weight * value) / total
        return scores + self.rescore(torch.cat([node, social.flatten(1)], 1)).float().view_as(scores)


def conflict_graph(routes: Tensor, tick: Tensor) -> tuple[Tensor, Tensor]:
    """Directed edges between aircraft of one tick whose routes (N, G, WAYPOINTS, 3) meet."""
    me, other = (tick[:, None] == tick).triu(1).nonzero(as_tuple=True)
    gap = (routes[me, :, None] - routes[other, None]).square().sum(-1)
    near = (gap < _GRAPH_DISTANCE_KM**2).flatten(1).any(1)
    me, other = me[near], other[near]
    return torch.cat([me, other]), torch.cat([other, me])
