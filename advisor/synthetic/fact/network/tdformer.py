"""The paper's trajectory denoising transformer, over a piece that is resampled to a fixed number of points.

Each point is a whole state. Positions alone would have to be right to a part in a thousand to give a speed.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from advisor.synthetic.fact.network.conditions import ConditionEmbedding, Conditions, cell_places
from advisor.synthetic.fact.network.diffusion import Denoiser
from advisor.synthetic.fact.pieces import STATE_SIZE

# The longest period of the usual sinusoidal encoding, from the original transformer.
_LONGEST_PERIOD = 10_000
# These are judgements: the first spread of the learned encoding of a token's place, the weight of the
# encoding of its time, and the power with which a hint of an origin or destination fades along the piece.
_PLACE_SPREAD = 0.3
_TIME_WEIGHT = 0.5
_HINT_FADE_POWER = 4
# Each point is given a hint of the x and y of both ends.
_HINT_SIZE = 4


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    heads: int
    points: int = 64
    points_per_token: int = 4
    # The columns of a point. The networks of format 1 have only those of a motion.
    columns: int = STATE_SIZE

    @property
    def tokens(self) -> int:
        return self.points // self.points_per_token


# The paper's three sizes.
SIZES = {
    "S": Shape(layers=10, width=64, heads=8),
    "M": Shape(layers=18, width=128, heads=16),
    "L": Shape(layers=28, width=128, heads=16),
}


class _Context(NamedTuple):
    """What the network makes of the conditions. It is the same at every step of the sampler."""

    embedding: Tensor  # (pieces, width)
    end_hints: Tensor  # (pieces, points, _HINT_SIZE)
    time_encoding: Tensor  # (pieces, tokens, width)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """Encodes each number as `width` sines and cosines."""
    exponents = torch.arange(0, width, 2, device=positions.device) / width
    angles = positions[..., None] / _LONGEST_PERIOD**exponents
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)


def compensated_encoding(duration_s: Tensor, shape: Shape) -> Tensor:
    """Encodes each token's real time: its index, scaled by the original length over the resampled one."""
    first_points = torch.arange(0, shape.points, shape.points_per_token, device=duration_s.device)
    return sinusoids(first_points * duration_s[:, None] / shape.points, shape.width)


class Block(nn.Module):
    """A transformer block with the paper's adaTLN-Zero, in which a guide scales, shifts and gates each half.

    The gates start at zero, so a new block passes its input on unchanged.
    """

    def __init__(self, *, width: int, heads: int) -> None:
        super().__init__()
        self._heads = heads
        self.modulation = _zeroed_linear(width, 6 * width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 4 * width), nn.SiLU(), nn.Linear(4 * width, width))

    def forward(self, hidden: Tensor, guide: Tensor) -> Tensor:
        """`hidden` is (pieces, tokens, width), and `guide` is (pieces, 1, width)."""
        for_attention, for_feed_forward = self.modulation(guide).chunk(2, -1)

        gate, scale, shift = for_attention.chunk(3, -1)
        attended = self._attend(_adaptive_norm(hidden, scale=scale, shift=shift))
        hidden = torch.addcmul(hidden, gate, attended)

        gate, scale, shift = for_feed_forward.chunk(3, -1)
        fed_forward = self.feed_forward(_adaptive_norm(hidden, scale=scale, shift=shift))
        return torch.addcmul(hidden, gate, fed_forward)

    def _attend(self, hidden: Tensor) -> Tensor:
        # Each of the three is (pieces, heads, tokens, width of a head).
        query, key, value = (
            self.qkv(hidden).float().unflatten(-1, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
        )
        # For heads this narrow, a CPU is quicker in full precision.
        with torch.autocast(hidden.device.type, enabled=False):
            attended = functional.scaled_dot_product_attention(query, key, value)
        return self.mix(attended.transpose(1, 2).flatten(2).to(hidden.dtype))


class TDFormer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        width = shape.width
        self.embed = nn.Linear(shape.points_per_token * (shape.columns + _HINT_SIZE), width)
        # Real time says how long ago the piece began, but not how soon it ends. A token's place does.
        self.place = nn.Parameter(_PLACE_SPREAD * torch.randn(shape.tokens, width))
        self.conditions = ConditionEmbedding(width=width, points=shape.points)
        self.step = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
        self.blocks = nn.ModuleList(Block(width=width, heads=shape.heads) for _ in range(shape.layers))
        self.modulation = _zeroed_linear(width, 2 * width)
        self.head = _zeroed_linear(width, shape.points_per_token * shape.columns)

    def forward(self, noisy: Tensor, steps: Tensor, conditions: Conditions) -> Tensor:
        """Predicts v for noisy pieces, which are (pieces, points, columns), each at its diffusion step."""
        return self.denoiser(conditions)(noisy, steps)

    def denoiser(self, conditions: Conditions) -> Denoiser:
        """Gives `forward` for these conditions, which are then embedded only once."""
        context = _Context(
            embedding=self.conditions(conditions),
            end_hints=self._end_hints(conditions),
            time_encoding=_TIME_WEIGHT * compensated_encoding(conditions.duration_s, self.shape),
        )
        return partial(self._denoise, context)

    def _denoise(self, context: _Context, noisy: Tensor, steps: Tensor) -> Tensor:
        step_embedding = self.step(sinusoids(steps.float(), self.shape.width))
        guide = functional.silu(context.embedding + step_embedding)[:, None]
        tokens = torch.cat([noisy, context.end_hints], -1).reshape(len(noisy), self.shape.tokens, -1)
        hidden = self.embed(tokens).float() + self.place + context.time_encoding
        # A generator may have turned the blocks to a lower precision.
        precision = next(self.blocks.parameters()).dtype
        hidden = hidden.to(precision)
        for block in self.blocks:
            hidden = block(hidden, guide.to(precision))
        # The output needs full precision, also when the blocks are trained in less.
        with torch.autocast(noisy.device.type, enabled=False):
            scale, shift = self.modulation(guide.float()).chunk(2, -1)
            return self.head(_adaptive_norm(hidden.float(), scale=scale, shift=shift)).reshape(noisy.shape)

    def _end_hints(self, conditions: Conditions) -> Tensor:
        """Gives each point the places of the origin and the destination, each fading away from its end."""
        progress = torch.linspace(0, 1, self.shape.points, device=conditions.cells.device)
        nearness = torch.stack([1 - progress, progress], -1) ** _HINT_FADE_POWER
        return (nearness[None, :, :, None] * cell_places(conditions.cells)[:, None]).flatten(2)


def _zeroed_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _adaptive_norm(hidden: Tensor, *, scale: Tensor, shift: Tensor) -> Tensor:
    return torch.addcmul(shift, functional.layer_norm(hidden, hidden.shape[-1:]), 1 + scale)
