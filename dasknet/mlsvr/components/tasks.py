"""The principal components of a condition's samples. Everything waits for them, so a large matrix is done in blocks."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.mlsvr.components import decomposition
from dasknet.mlsvr.components.decomposition import MOST_EXACT_SAMPLES, Components, centred
from dasknet.mlsvr.inputs.records import Profiles
from dasknet.numerics.arrays import Axes, Floats
from dasknet.store.records import Stored, joined


@dataclass(frozen=True)
class Sums:
    sums: Annotated[Floats, Axes("term", "sample")]


@dataclass(frozen=True)
class Products:
    products: Annotated[Floats, Axes("sample", "other")]


@dataclass(frozen=True)
class Basis:
    axes: Annotated[Floats, Axes("sample", "component")]


def decomposing(genes: int, samples: int) -> Cost:
    """The whole of it, or for a block any one of its steps."""
    width = min(samples, MOST_EXACT_SAMPLES)
    return Cost(genes * samples * (1e-8 + 2e-11 * width), 12 * genes * samples + 16 * width**2)


def _of_block(block: Stored[Profiles], *_: object) -> Cost:
    return decomposing(*block.read().shape)


def _of_all(blocks: list[Stored[Profiles]]) -> Cost:
    return decomposing(sum(block.read().shape[0] for block in blocks), blocks[0].read().shape[1])


def _centred(block: Stored[Profiles], sums: list[Stored[Sums]]) -> Floats:
    return centred(block.read().expression, np.sum([part.read().sums for part in sums], axis=0))


@task("Finding components", _of_all)
def decompose(blocks: list[Stored[Profiles]]) -> Components:
    return decomposition.components(joined(blocks, lambda block: block.expression))


@task("Finding components", _of_block)
def sum_samples(block: Stored[Profiles]) -> Sums:
    return Sums(decomposition.sample_sums(block.read().expression))


@task("Finding components", _of_block)
def multiply_samples(block: Stored[Profiles], sums: list[Stored[Sums]]) -> Products:
    return Products(decomposition.sample_products(_centred(block, sums)))


@task("Finding components", Cost(memory=64 * MOST_EXACT_SAMPLES**2))
def find_axes(parts: list[Stored[Products]]) -> Basis:
    return Basis(decomposition.leading_axes(np.asarray(sum(part.read().products for part in parts))))


@task("Finding components", _of_block)
def project_genes(block: Stored[Profiles], sums: list[Stored[Sums]], basis: Stored[Basis]) -> Components:
    axes = basis.read().axes
    return Components.of(_centred(block, sums) @ axes, axes)


@task("Finding components")
def join_components(parts: list[Stored[Components]]) -> Components:
    return Components.of(joined(parts, lambda part: part.scores), parts[0].read().axes)


def find_components(run: Run, blocks: list[Stored[Profiles]], samples: int) -> Stored[Components]:
    """From `blocks` of the genes, which have so many `samples`."""
    if len(blocks) == 1 or samples > MOST_EXACT_SAMPLES:
        return run.submit(decompose(blocks))
    sums = run.submit(sum_samples(block) for block in blocks)
    basis = run.submit(find_axes(run.submit(multiply_samples(block, sums) for block in blocks)))
    return run.submit(join_components(run.submit(project_genes(block, sums, basis) for block in blocks)))
