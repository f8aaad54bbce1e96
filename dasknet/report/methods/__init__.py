"""The methods section: a paragraph for each analysis, from its settings, its notes and the tables that it made."""

import dasknet
from dasknet.report.methods import cells, chip, downstream, modules, network
from dasknet.report.methods.record import Ran
from dasknet.report.reading import Reader

_PARAGRAPHS = {
    "peaks": chip.peaks,
    "binding": chip.binding,
    "activities": cells.activities,
    "modules": modules.paragraph,
    "network": network.paragraph,
    "enrich": downstream.enrichment,
    "survival": downstream.survival,
}
_REFERENCES = {
    "Chen et al. 2010": "Multilevel support vector regression analysis to identify condition-specific regulatory "
    "networks. Bioinformatics.",
    "Genovese et al. 2006": "For weighted false discovery rates.",
    "Kel et al. 2003": "For the MATCH score.",
    "Knijnenburg et al. 2009": "For p-values from the tail of permutations.",
    "Law et al. 2014": "For limma-trend.",
    "Smyth 2004": "For limma's moderated variances.",
    "Tang et al. 2012": "Hierarchical modularity in ER\N{GREEK SMALL LETTER ALPHA} transcriptional network is "
    "associated with distinct functions and implicates clinical outcomes.",
    "Wang et al. 2013": "For BETA's regulatory potential.",
    "Wu and Smyth 2012": "For CAMERA's allowance for correlation between genes.",
}


def methods(study: Reader) -> list[str]:
    versions = sorted({record["versions"].get("dasknet", dasknet.__version__) for record in study.records.values()})
    paragraphs = [f"The data were analysed with dasknet {' and '.join(versions)}."]
    for kind, describe in _PARAGRAPHS.items():
        runs = [Ran(study, name) for name in study.records if name.partition(".")[0] == kind]
        paragraphs += [" ".join(describe(ran)) for ran in runs if ran.record["settings"]]
    return paragraphs


def references(paragraphs: list[str]) -> list[str]:
    text = " ".join(paragraphs)
    return [f"{cited}. {rest}" for cited, rest in _REFERENCES.items() if cited in text]
