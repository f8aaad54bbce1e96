"""Several priors: naming the perturbed factor in 400 experiments, and what shuffled priors do.

python -m benchmarks.priors
"""

import numpy as np
import pandas as pd

import dasknet
from benchmarks.measure import DATA, show

FOLDER = DATA / "experiments/perturbations"


def shuffled(prior: pd.DataFrame) -> pd.DataFrame:
    """Every regulator and every gene keeps its number of sites."""
    return prior.assign(target=np.random.default_rng(0).permutation(prior.target)).drop_duplicates(["source", "target"])


def main() -> None:
    changes, truth = (pd.read_csv(FOLDER / name, sep="\t", index_col=0) for name in ("signs.tsv.gz", "experiments.tsv"))
    collectri = pd.read_csv(DATA / "human/collectri.csv.gz")
    others = [DATA / f"priors/{name}.tsv.gz" for name in ("dorothea_human", "literature_chip", "remap")]
    sites = collectri.pivot_table("weight", "target", "source", "first").reindex(changes.index).fillna(0)
    sites = sites.loc[:, (sites != 0).sum() >= 5]
    truth = truth[truth.tf.isin(sites.columns)]

    def reciprocal_rank(z: pd.DataFrame) -> float:
        signed = z.reindex(index=truth.index, columns=sites.columns).fillna(0).mul(truth.sign, axis=0)
        ranks = signed.rank(axis=1, ascending=False, method="max")
        return float(np.mean([1 / ranks.at[name, factor] for name, factor in truth.tf.items()]))

    def z_of(*priors: object) -> pd.DataFrame:
        return dasknet.infer_activities(changes, list(priors), expression_scale="log-ratio", quiet=True).activity_z

    ulm = reciprocal_rank((changes - changes.mean()).T @ (sites / sites.std()))
    alone, together = reciprocal_rank(z_of(collectri)), reciprocal_rank(z_of(collectri, *others))
    show("CollecTRI: reciprocal rank over ULM's", f"{alone / ulm:.2f}", "1.15", alone >= 1.15 * ulm)
    show("Four priors: the same", f"{together / ulm:.2f}", "1.8", together >= 1.8 * ulm)
    for name, prior in {"CollecTRI": collectri, "ChIP-seq": pd.read_csv(others[1], sep="\t")}.items():
        decoy = shuffled(prior)
        beside = z_of(collectri, decoy.assign(source="decoy " + decoy.source)).filter(like="decoy")
        for where, z in {"alone": z_of(decoy), "beside CollecTRI": beside}.items():
            share = (z.abs() > 1.96).mean(axis=None)
            show(f"Shuffled {name}, {where}: p < 0.05", f"{share:.1%}", "about 5%", 0.035 < share < 0.065)
        loss = 1 - reciprocal_rank(z_of(collectri, decoy)) / alone
        show(f"Reciprocal rank lost by adding shuffled {name}", f"{loss:.1%}", "10%", loss < 0.1)


if __name__ == "__main__":
    main()
