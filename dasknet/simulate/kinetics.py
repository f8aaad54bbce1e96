"""A known network that changes over time, and the expression that it causes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Flags, Floats, Integers

ROOT_MOTIF = 0.5
"""The share of peaks that hold the root's motif."""
FUNCTIONAL = 0.6
ACTIVATING = 0.75
FLIPPING = 0.06
INDIRECT = 0.1
"""The share of genes that also respond to something outside the network."""
NOTICEABLE = 0.2
"""The least input, in log2, by which an edge counts as acting."""
STEPS = 16


@dataclass(frozen=True)
class Sites:
    """The root's peaks. Hub 0 is the root, and the first genes are the hubs' own."""

    gene: Integers
    motifs: Flags
    """peaks x hubs."""
    height: Floats
    """peaks x times; 0 where the root is not bound."""


def plan_sites(rng: np.random.Generator, genes: int, peaks: int, hubs: int, times: int) -> Sites:
    """Most peaks appear with the stimulus and stay. Some were there before it, some come late and some leave."""
    gene = np.concatenate([np.arange(hubs), rng.integers(hubs, genes, peaks - hubs)])
    motifs = rng.random((peaks, hubs)) < [ROOT_MOTIF, *[min(0.25, 1 / hubs)] * (hubs - 1)]
    # The root and the next hub bind each hub's gene, which makes a chain of feed-forward loops.
    motifs[:hubs] = np.eye(hubs, k=1)
    motifs[0, 1:], motifs[:hubs, 0] = False, True
    kind = rng.choice(4, peaks, p=[0.55, 0.15, 0.15, 0.15])
    kind[:hubs] = 0
    turn, moment = rng.integers(2, times, peaks), np.arange(times)
    first, last = np.choose(kind, [1, 0, turn, 1]), np.where(kind == 3, turn, times)
    course = np.where(moment == 0, 0.4, np.linspace(1.1, 0.7, times))
    bound = (moment >= first[:, None]) & (moment < last[:, None])
    return Sites(gene, motifs, bound * course * rng.lognormal(0, 0.3, (peaks, 1)))


def _pulses(rng: np.random.Generator, centres: Floats, clock: Floats) -> Floats:
    """Responses that start at 0 and peak at about 1, on a `clock` that runs from 0 to 1."""
    curves = np.exp(-(((clock - centres[:, None]) / rng.uniform(0.15, 0.3, (len(centres), 1))) ** 2))
    return np.asarray(curves * np.minimum(clock * 8, 1))


def respond(rng: np.random.Generator, sites: Sites, genes: int, minutes: Floats) -> tuple[Floats, pd.DataFrame]:
    """Each gene's log2 change (genes x times), and the edges as positions of time, source and target, with strengths.

    A gene relaxes towards the sum of its regulators' effects with its own half-life. The root acts through its
    occupancy, and each other hub through an activity of its own, wherever a bound peak holds its motif.
    """
    hubs, times = sites.motifs.shape[1], len(minutes)
    steps = np.arange((times - 1) * STEPS)
    clock, moment = (steps + 0.5) / len(steps), steps // STEPS + 1
    occupancy = np.zeros((genes, hubs, times))
    np.add.at(occupancy, sites.gene, sites.motifs[:, :, None] * sites.height[:, None])
    acts = occupancy.any(axis=2) & (rng.random((genes, hubs)) < FUNCTIONAL)
    acts[:hubs] = occupancy[:hubs].any(axis=2)
    target, source = np.nonzero(acts)
    held = occupancy[target, source]

    activity = _pulses(rng, np.linspace(0.1, 1, hubs), clock) * np.resize([1, 1, -1], hubs)[:, None]
    felt = activity[source] * (held[:, moment] > 0)
    between = np.array([np.interp(clock, np.linspace(0, 1, times), unit) for unit in np.eye(times)])
    change = (held - held[:, :1])[source == 0] @ between
    felt[source == 0] = change / np.abs(change).max(axis=1, keepdims=True)
    sizes = rng.lognormal(0.3, 0.35, len(source)) * np.where(rng.random(len(source)) < ACTIVATING, 1, -1)
    sizes[target < hubs] = np.where(source[target < hubs] == 0, 1.8, -1.8)
    sizes[(target == 0) & (source == 0)] = -1  # Like ESR1, the root represses its own gene while it is most active.
    flips = (rng.random(len(source)) < FLIPPING) & (target >= hubs)
    strength = sizes[:, None] * np.where(flips[:, None] & (np.arange(times) > times // 2), -1, 1)

    inputs = _pulses(rng, rng.uniform(0.2, 1.2, genes), clock) * rng.normal(size=(genes, 1))
    inputs *= (rng.random((genes, 1)) < INDIRECT) & (np.arange(genes) >= hubs)[:, None]
    np.add.at(inputs, target, strength[:, moment] * felt)
    half_life, level, levels = rng.lognormal(np.log(45), 0.5, genes), np.zeros(genes), np.zeros((genes, times))
    for step in steps:
        level += (inputs[:, step] - level) * (1 - 0.5 ** (np.diff(minutes)[moment[step] - 1] / STEPS / half_life))
        levels[:, moment[step]] = level

    # An edge exists while it is bound and moves its gene, and so not before the stimulus.
    effect = np.abs(strength[:, 1:] * felt.reshape(len(source), times - 1, STEPS).mean(axis=2))
    edge, time = np.nonzero((held > 0) & (np.pad(effect, ((0, 0), (1, 0))) > NOTICEABLE))
    fullest = strength * np.abs(felt).max(axis=1, keepdims=True)
    edges = {"time": time, "source": source[edge], "target": target[edge], "strength": fullest[edge, time]}
    return levels, pd.DataFrame(edges)
