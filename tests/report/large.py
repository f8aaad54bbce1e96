"""The results of a study of many regulators, made up without running it. Random values compress worst."""

import numpy as np
import pandas as pd

from tests.studies import publish_tables


def publish_large(folder, regulators=800, genes=20_000, samples=300, targets=400):
    random = np.random.default_rng(0)
    names = pd.Index([f"TF{k}" for k in range(regulators)], name="regulator")
    gene_names = pd.Index([f"ENSG{k:011}" for k in random.choice(300_000, genes, replace=False)], name="gene")
    sample_names = pd.Index([f"S{k}" for k in range(samples)], name="sample")

    def table(count, floats, **columns):
        rows = {"condition": "all", "regulator": names.repeat(count), **columns}
        return pd.DataFrame(rows | {name: random.random(regulators * count) for name in floats.split()})

    found = table(1, "score p_value q_value", active=True, n_targets=targets, n_bound=targets)
    levels = table(11, "f_statistic p_value", level=np.tile(np.arange(1, 12), regulators), n_genes=50)
    chosen = np.concatenate([random.choice(genes, targets, replace=False) for _ in names])
    edges = table(targets, "weight probability votes prior", target=gene_names[chosen], in_module=True)
    activity = pd.DataFrame(random.normal(size=(samples, regulators)), sample_names, names)
    changes = pd.DataFrame(random.standard_normal((genes, samples), np.float32), gene_names, sample_names)
    return publish_tables(
        folder,
        "modules",
        {
            "samples": pd.DataFrame({"sample": sample_names, "condition": "all"}),
            "edges": edges.rename(columns={"regulator": "source"}),
        },
        {"activity": activity, "activity_z": activity, "changes": changes},
        regulators=found,
        levels=levels,
    )
