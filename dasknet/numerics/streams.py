"""Random streams keyed by the seed and by names, so that no result depends on how the work was divided."""

from hashlib import blake2b

import numpy as np


def stream_key(seed: int, *names: str | int) -> int:
    """A 63-bit number that stands for the seed and the names, to start a generator inside a kernel."""
    text = "\0".join(map(str, (seed, *names)))
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1


def stream(seed: int, *names: str | int) -> np.random.Generator:
    """The generator that belongs to the seed and the names."""
    return np.random.default_rng(stream_key(seed, *names))
