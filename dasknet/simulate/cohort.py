"""A patient cohort with a planted prognostic signature, and gene sets with planted enriched ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dasknet.numerics.streams import stream

LOG_HAZARD = 1.0
"""For each SD of the risk that the prognostic genes follow."""


def write_cohort(
    folder: Path, genes: Sequence[str], prognostic: Sequence[str], patients: int = 200, seed: int = 0
) -> tuple[Path, Path]:
    """Write `expression.tsv` and `clinical.tsv` (sample, time in months, event, age, er, grade); return their paths.

    The `prognostic` genes rise with a hidden risk that shortens survival, raises the grade and goes with ER-negative
    tumours. As in real tumours, all genes also follow a few programmes that have nothing to do with the outcome.
    """
    random = stream(seed, "cohort")
    names = pd.Index([f"patient{i + 1:04d}" for i in range(patients)], name="sample")
    risk = random.normal(size=patients)
    values = 0.4 * random.normal(size=(len(genes), 5)) @ random.normal(size=(5, patients))
    values += random.normal(size=values.shape) + random.normal(8, 1.5, (len(genes), 1))
    values += 1.2 * np.outer(np.isin(genes, prognostic), risk)

    age = random.normal(58, 10, patients).round().astype(int)
    death = random.exponential(120 * np.exp(-LOG_HAZARD * risk - 0.02 * (age - 58)))
    censoring = random.uniform(24, 180, patients)
    clinical = {
        "time": np.minimum(death, censoring).round(1) + 0.1,
        "event": (death <= censoring).astype(int),
        "age": age,
        "er": np.where(risk + random.normal(size=patients) > 0.9, "negative", "positive"),
        "grade": 1 + np.digitize(risk + random.normal(size=patients), [-1, 0.6]),
    }
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / "expression.tsv", folder / "clinical.tsv"
    pd.DataFrame(values.round(3), pd.Index(genes, name="gene"), names).to_csv(paths[0], sep="\t")
    pd.DataFrame(clinical, names).round(1).to_csv(paths[1], sep="\t")
    return paths


def write_gene_sets(
    path: Path, genes: Sequence[str], planted: Mapping[str, Sequence[str]], decoys: int = 200, seed: int = 0
) -> Path:
    """Write a GMT file. Each set named in `planted` has 60% of its genes and as many others; decoys are random."""
    random = stream(seed, "gene sets")
    sets = {}
    for name, members in planted.items():
        own = random.choice(members, round(0.6 * len(members)), replace=False)
        sets[name] = {*own, *random.choice(genes, len(own), replace=False)}
    for decoy in range(decoys):
        size = min(round(float(np.exp(random.uniform(np.log(10), np.log(200))))), len(genes) // 2)
        sets[f"random set {decoy + 1}"] = set(random.choice(genes, size, replace=False))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join([name, "na", *sorted(own)]) + "\n" for name, own in sets.items()), "utf-8")
    return path
