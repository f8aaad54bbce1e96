"""The peers of the accuracy benchmark: decoupler and Inferelator, each installed apart, and the paper's baselines."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Lasso

from benchmarks.accuracy_studies import Study
from benchmarks.measure import measure, peer

DECOUPLER = """
import sys
import decoupler, pandas as pd
for folder in sys.argv[1:]:
    data = pd.read_csv(f"{folder}/expression.tsv", sep="\\t", index_col=0).T
    prior = pd.read_csv(f"{folder}/prior.tsv", sep="\\t", index_col=0)
    net = prior.rename_axis(index="target", columns="source").stack().rename("weight").reset_index()
    for method in ("ulm", "mlm"):
        scores, _ = getattr(decoupler.mt, method)(data, net[net.weight != 0], tmin=1)
        scores.to_csv(f"{folder}/{method}.tsv", sep="\\t")
"""
# Activities are estimated from all genes. With a step above 1, only every step-th gene is then regressed, after a
# trial on a few genes that keeps the time to compile out of the time that is scaled up.
INFERELATOR = """
import sys, time
from inferelator import inferelator_workflow
folder, step = sys.argv[1], int(sys.argv[2])
worker = inferelator_workflow(regression="bbsr", workflow="tfa")
worker.set_file_paths(
    input_dir=folder, output_dir=f"{folder}/out", expression_matrix_file="expression.tsv",
    tf_names_file="regulators.tsv", priors_file="prior.tsv", gold_standard_file="prior.tsv",
)
worker.set_file_properties(expression_matrix_columns_are_genes=False)
regress = worker.run_regression
def timed():
    response, priors = worker.response, worker.priors_data
    for genes in (response.gene_names[:4], response.gene_names[::step]):
        worker.response, worker.priors_data = response.copy(), priors.reindex(genes, fill_value=0)
        worker.response.trim_genes(remove_constant_genes=False, trim_gene_list=genes)
        start = time.perf_counter()
        found = regress()
    open(f"{folder}/seconds", "w").write(str(time.perf_counter() - start))
    return found
worker.run_regression = timed
worker.run().combined_confidences.to_csv(f"{folder}/confidences.tsv", sep="\\t")
"""


def write(study: Study, folder: Path) -> Path:
    """Neither peer takes missing values, so they become no change."""
    folder.mkdir(exist_ok=True)
    study.expression.fillna(0).round(4).to_csv(folder / "expression.tsv", sep="\t")
    study.prior.to_csv(folder / "prior.tsv", sep="\t")
    (folder / "regulators.tsv").write_text("\n".join(study.prior.columns) + "\n")
    return folder


def decoupler(studies: list[Study]) -> list[dict[str, pd.DataFrame]]:
    """For each study, the samples x regulators scores of ULM and of MLM."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [write(study, Path(scratch, str(number))) for number, study in enumerate(studies)]
        measure(peer("decoupler", "decoupler") / "python", "-c", DECOUPLER, *folders)
        return [
            {name: pd.read_csv(folder / f"{name.lower()}.tsv", sep="\t", index_col=0) for name in ("ULM", "MLM")}
            for folder in folders
        ]


def inferelator(study: Study, step: int = 1) -> tuple[pd.DataFrame, float]:
    """Genes x regulators confidences from the default BBSR run, and its seconds on all cores, scaled to all genes."""
    python = peer("inferelator", "inferelator==0.6.4", "numpy>=2,<2.3", "pandas<3") / "python"
    with tempfile.TemporaryDirectory() as scratch:
        folder = write(study, Path(scratch))
        cost = measure(python, "-c", INFERELATOR, folder, step)
        rest = (step - 1) * float((folder / "seconds").read_text())
        return pd.read_csv(folder / "confidences.tsv", sep="\t", index_col=0), cost.seconds + rest


def baselines(study: Study) -> dict[str, pd.DataFrame]:
    """Samples x regulators coefficients of least squares and of the LASSO, on standardised binding and samples.

    The LASSO's penalty is the size of a null coefficient's standard error, 1 / sqrt(genes).
    """
    x, y = (((frame - frame.mean()) / frame.std()).fillna(0).to_numpy() for frame in (study.prior, study.expression))
    fits = {
        "Least squares": np.linalg.lstsq(x, y)[0].T,
        "LASSO": Lasso(len(x) ** -0.5, fit_intercept=False, precompute=True).fit(x, y).coef_,
    }
    return {name: pd.DataFrame(fit, study.expression.columns, study.prior.columns) for name, fit in fits.items()}
