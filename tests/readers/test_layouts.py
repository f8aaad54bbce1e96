"""The tables of named tools and databases, filled with one planted study."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dasknet import InputError
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.chip.sheet import read_chip_sheet, read_peak_matrix
from dasknet.readers.cohorts.clinical import read_clinical
from dasknet.readers.expression.samples import read_samples, sample_names
from dasknet.readers.expression.values import read_expression
from dasknet.readers.genes.annotation import read_annotation
from dasknet.readers.sets.binding import read_binding
from dasknet.readers.sets.gmt import read_described_sets
from dasknet.readers.sets.signatures import read_signatures
from dasknet.sources.source import Source
from tests.readers.test_roles import (
    CHANGE,
    COUNTS,
    GENES,
    IDS,
    LENGTH,
    OTHER,
    SAMPLES,
    SIGN,
    TFS,
    TPM,
    WEIGHT,
    N,
    P,
)

WT, KO = COUNTS.iloc[:, :3].mean(axis=1).round(2).array, COUNTS.iloc[:, 3:].mean(axis=1).round(2).array
START, RANK = 10_000 * np.arange(1, N + 1), np.arange(1, N + 1)
FOLD = np.where(CHANGE < 0, -1, 1) * 2 ** np.abs(CHANGE)
FIELDS = {
    "gene": GENES, "id": IDS, "tf": TFS, "up": CHANGE, "up2": OTHER, "t": 3 * CHANGE, "t2": 3 * OTHER, "F": CHANGE**2,
    "ratio": 2**CHANGE, "fold": FOLD, "p": P, "-logp": -np.log10(P).round(3), "se": P + 0.1, "wt": WT, "ko": KO,
    "level": np.log2(WT).round(2), "bp": LENGTH, "start": START, "start1": START + 1, "end": START + 400, "rank": RANK,
    "weight": WEIGHT, "sign": SIGN, "signed": SIGN * WEIGHT, "0/1": RANK % 2, "few": RANK % 9, "chr": RANK % 22 + 1,
    "summit": START + 30, "locus": [f"chr1:{at}-{at + 400}" for at in START], "peak": [f"peak_{at}" for at in RANK],
    "max": [f"chr1:{at + 20}-{at + 40}" for at in START], "way": np.where(SIGN < 0, "Down", "Up"),
}  # fmt: skip
BLOCKS = {"counts": COUNTS, "tpm": TPM, "scaled": (COUNTS * 1.07).round(2)}


def written(layout, header=True, sep="\t"):
    """`layout` is `name=content; ...`. The content is one of FIELDS, one of BLOCKS for each sample `{}`, or itself."""
    columns = []
    for name, _, content in (part.strip().rpartition("=") for part in layout.split(";")):
        if content in BLOCKS:
            columns += [pd.Series(BLOCKS[content][own].array, name=name.format(own)) for own in SAMPLES]
        else:
            columns.append(pd.Series(FIELDS.get(content, content), range(N), name=name))
    return pd.concat(columns, axis=1).to_csv(sep=sep, index=False, header=header)


MATRICES = {
    "Novogene": "gene_id=id; {}=counts; gene_name=gene; gene_chr=chr; gene_start=start; gene_length=bp; tf_family=-",
    "Novogene in two units": "gene_id=id; {}_count=counts; {}_fpkm=tpm; gene_name=gene",
    "BGI": "Gene ID=bp; Gene Symbol=gene; Type=mRNA; {} Read Count=counts; {} TPM=tpm; wt Average TPM=wt",
    "CLC": "Name=gene; Identifier=id; {} (GE) - Total counts=counts; {} (GE) - RPKM=tpm; {} (GE) - CPM=scaled",
    "CLC by exon": "Name=gene; {} - Unique exon reads=counts; {} - RPKM=tpm; {} - Exon length=bp",
    "HOMER": "Transcript/RepeatID (cmd analyzeRepeats.pl)=id; chr=chr1; start=start; end=end; strand=+; Length=bp; "
    "Copies=few; Annotation/Divergence=gene; {}=counts",
    "ballgown": "t_id=rank; chr=chr; t_name=id; num_exons=few; length=bp; gene_name=gene; cov.{}=tpm; FPKM.{}=counts",
    "RSEM joined": "gene_id=gene; {}.effective_length=tpm; {}.expected_count=counts; {}.TPM=tpm",
    "kallisto joined": "target_id=gene; {}_eff_length=tpm; {}_est_counts=counts; {}_tpm=tpm",
    "HTSeq pasted": "gene=gene; {}=counts; gene=gene",
    "cBioPortal": "Hugo_Symbol=gene; Entrez_Gene_Id=bp; {}=counts",
    "GEO's own counts": "GeneID=bp; Symbol=gene; {}=counts; ChrStart=start; ChrStop=end; GeneLength=bp",
    "BioMart joined": "Gene stable ID=id; {}=counts; Gene name=gene; Gene % GC content=wt; Transcript count=few; "
    "NCBI gene (formerly Entrezgene) ID=bp; Transcript length (including UTRs and CDS)=bp",
    "bedtools multicov": "chrom=chr1; start=start; end=end; name=gene; score=0; strand=+; {}=counts",
    "a row counter": "No.=rank; Gene=gene; {}=counts",
    "group means by name": "gene=gene; {}=counts; wt=wt; ko=ko",
    "joined group means": "gene=gene; {}=counts; baseMeanA=wt; baseMeanB=ko",
    "means in capitals": "gene=gene; {}=counts; MeanWT=wt; AvgKO=ko",
    "normalised beside raw": "Id=gene; {}=counts; norm.{}=scaled",
    "logs beside raw": "gene=gene; {}=counts; {}_log2=tpm",
    "vst beside raw": "gene=gene; {}.raw=counts; {}.vst=tpm",
    "MAS5": "ID_REF=gene; {}_Signal=counts; {}_Detection=P; {}_Detection p-value=p",
    "MaxQuant": "Protein IDs=id; Gene names=gene; Peptides=few; Mol. weight [kDa]=se; Score=wt; Intensity=ko; "
    "Intensity {}=tpm; LFQ intensity {}=counts; MS/MS count=bp",
}


@pytest.mark.parametrize("name", MATRICES)
def test_a_matrix_gives_its_samples(saved, name):
    values = read_expression(saved(written(MATRICES[name])), known_genes=GENES).values
    assert [own.split()[0] for own in values] == SAMPLES
    assert list(values.index) == GENES
    np.testing.assert_allclose(values, read_expression(Source("", frame=COUNTS)).values, rtol=1e-5)


def test_a_matrix_without_a_header(saved):
    values = read_expression(saved(written("=gene; {}=counts", header=False))).values
    np.testing.assert_allclose(values, read_expression(Source("", frame=COUNTS)).values, rtol=1e-5)


def test_pandas_header_of_groups_and_samples(saved):
    frame = COUNTS.set_axis(pd.MultiIndex.from_arrays([[own[:2] for own in SAMPLES], SAMPLES]), axis=1)
    assert list(read_expression(saved(frame.to_csv())).values) == SAMPLES


RESULTS = {
    "edgeR LRT": "=gene; logFC=up; logCPM=level; LR=F; PValue=p; FDR=p",
    "edgeR ANOVA": "=gene; logFC.a=up; logFC.b=up2; logCPM=level; F=F; PValue=p; FDR=p",
    "limma's write.fit": "A=level; Coef.a=up; Coef.b=up2; t.a=t; t.b=t2; P.value.a=p; P.value.b=p; F=F; Genes=gene",
    "GEO2R": "ID=id; adj.P.Val=p; P.Value=p; t=t; B=up2; logFC=up; Gene.symbol=gene; Gene.title=a protein",
    "DESeq": "id=gene; baseMean=wt; baseMeanA=wt; baseMeanB=ko; foldChange=ratio; log2FoldChange=up; pval=p; padj=p",
    "SARTools": "Id=gene; {}=counts; norm.{}=scaled; baseMean=wt; FoldChange=ratio; log2FoldChange=up; padj=p",
    "Novogene": "gene_id=id; {}=scaled; ko=ko; wt=wt; log2FoldChange=up; pvalue=p; padj=p; gene_name=gene",
    "Novogene's summary": "gene_name=gene; avsc_log2FoldChange=up; avsc_padj=p; bvsc_log2FoldChange=up2; bvsc_padj=p",
    "BGI": "Gene ID=bp; Gene Symbol=gene; log2 (ko / wt)=up; Qvalue (ko / wt)=p",
    "CLC": "Name=gene; Max group mean=wt; Log\u2082 fold change=up; Fold change=fold; "
    "P-value=p; FDR p-value=p; Bonferroni=p",
    "CLC by comparison": "Name=gene; a vs. c - Max group means=wt; a vs. c - Fold change=fold; "
    "a vs. c - Log fold change=up; a vs. c - FDR p-value=p",
    "Partek Flow": "Gene name=gene; Total counts=bp; P-value (ko vs wt)=p; FDR step up (ko vs wt)=p; "
    "Ratio (ko vs wt)=ratio; Fold change (ko vs wt)=fold; LSMean(ko) (ko vs wt)=ko; LSMean(wt) (ko vs wt)=wt",
    "ratios alone": "gene=gene; Ratio=ratio; p-value=p",
    "TAC": "ID=id; ko Avg (log2)=level; wt Avg (log2)=level; Fold Change=fold; P-val=p; FDR P-val=p; Gene Symbol=gene",
    "GeneSpring": "ProbeName=id; p (Corr)=p; FC (abs)=abs; Regulation=way; GeneSymbol=gene",
    "IPA": "Symbol=gene; Expr Log Ratio=up; Expr p-value=p; Expr False Discovery Rate (q-value)=p",
    "EBSeq": "=gene; PPEE=p; PPDE=p; PostFC=ratio; RealFC=ratio; C1Mean=ko; C2Mean=wt",
    "Perseus": "Gene names=gene; -Log Student's T-test p-value ko_wt=-logp; Student's T-test Difference ko_wt=up",
    "a volcano plot": "gene=gene; log2FC=up; -log10(padj)=-logp",
    "short names": "gene=gene; L2FC=up; pv=p; BH=p",
    "fold change, then log2": "gene=gene; Fold change (log2)=up; adj. p=p",
    "FC, then log2": "gene=gene; FC_log2=up; q=p",
    "presto": "feature=gene; group=B; avgExpr=level; logFC=up; statistic=bp; auc=p; pval=p; padj=p; pct_in=se",
    "Seurat's conserved markers": "=gene; a_p_val=p; a_avg_log2FC=up; a_pct.1=p; a_p_val_adj=p; b_p_val=p; "
    "b_avg_log2FC=up2; b_pct.1=p; b_p_val_adj=p; max_pval=p; minimump_p_val=p",
    "Cell Ranger": "Feature ID=id; Feature Name=gene; Cluster 1 Mean Counts=wt; Cluster 1 Log2 fold change=up; "
    "Cluster 1 Adjusted p value=p; Cluster 2 Mean Counts=ko; "
    "Cluster 2 Log2 fold change=up2; Cluster 2 Adjusted p value=p",
    "scran": "=gene; Top=rank; p.value=p; FDR=p; summary.logFC=up; logFC.2=up; logFC.3=up2",
    "Monocle": "gene_short_name=gene; estimate=up; std_err=se; test_val=t; p_value=p; normalized_effect=up; q_value=p",
    "dream": "=gene; logFC=up; AveExpr=level; t=t; P.Value=p; adj.P.Val=p; B=up2; z.std=t",
    "GSEA's ranked list": "NAME=gene; DESCRIPTION=na; SCORE=up",
    "a ranked list with ranks": "rank=rank; gene=gene; stat=up",
    "a statistic and its p-value": "gene=gene; zscore=up; pvalue=p",
}
FIELDS["abs"] = np.abs(FOLD)


@pytest.mark.parametrize("name", RESULTS)
def test_results_give_their_contrasts(saved, name):
    read = read_expression(saved(written(RESULTS[name])), known_genes=GENES)
    changes = read.reported["change"] if read.reported else read.values
    expected = np.c_[CHANGE, OTHER][:, : 1 + ("=up2" in RESULTS[name].replace("B=up2", ""))]
    assert read.scale == "log-ratio"
    np.testing.assert_allclose(changes.reindex(GENES).fillna(0), expected, atol=1e-4)


def test_a_strand_is_no_sign(saved):
    read = read_expression(saved(written("gene=gene; log2FC=weight; padj=p; strand=pm")))
    np.testing.assert_allclose(read.values["log2FC"], WEIGHT, rtol=1e-6)


def test_contrasts_side_by_side_in_their_own_orders(saved):
    blocks = [
        pd.DataFrame({"names": GENES, "logfoldchanges": own, "pvals_adj": P}).sort_values("logfoldchanges")
        for own in (CHANGE, OTHER)
    ]
    wide = pd.concat([own.reset_index(drop=True).add_prefix(f"{at}_") for at, own in enumerate(blocks)], axis=1)
    changes = read_expression(saved(wide.to_csv()), known_genes=GENES).reported["change"]
    np.testing.assert_allclose(changes.reindex(GENES).fillna(0), np.c_[CHANGE, OTHER], atol=1e-5)


@pytest.mark.parametrize(
    "layout",
    [
        "gene_id=gene; transcript_id(s)=id; length=bp; effective_length=bp; expected_count=wt; TPM=ko; FPKM=ko",
        "target_id=gene; length=bp; eff_length=bp; est_counts=wt; tpm=ko",
        "Gene ID=id; Gene Name=gene; Reference=chr; Strand=+; Start=start; End=end; Coverage=wt; FPKM=ko; TPM=ko",
        "tracking_id=gene; length=-; coverage=-; FPKM=wt; FPKM_conf_lo=wt; FPKM_conf_hi=ko; FPKM_status=OK",
        "Name=gene; Expression value=wt; TPM=ko; RPKM=ko; Exons=few; Unique gene reads=wt; Total gene reads=wt",
        "=gene; ko_mean=ko; wt_mean=wt; M=up; D=se; prob=p; ranking=t",
        "target_id=gene; pval=p; qval=p; test_stat=F; rss=se; degrees_free=1; mean_obs=level; var_obs=se; tech_var=p",
    ],
)
def test_one_sample_or_a_test_without_direction_is_refused(saved, layout):
    with pytest.raises(InputError, match="--columns"):
        read_expression(saved(written(layout)), known_genes=GENES)


@pytest.mark.parametrize("layout", ["=gene; =bp", "Geneid=gene; Chr=chr; Start=start; Length=bp; wt1.bam=bp"])
def test_one_samples_counts_are_no_contrast(saved, layout):
    with pytest.raises(InputError, match="two samples"):
        read_expression(saved(written(layout, header=layout[0] != "=")))


PRIORS = {
    "CollecTRI": ("source=tf; target=gene; weight=sign; resources=ExTRI; PMID=bp; sign_decision=default", SIGN),
    "TFLink": ("UniprotID.TF=P03372; NCBI.GeneID.Target=bp; Name.TF=tf; Name.Target=gene; PubmedID=bp", 1),
    "hTFtarget": ("TF=tf; target=gene; tissue=blood", 1),
    "RegulonDB": (
        "1)regulatorId=RDB1; 2)regulatorName=tf; 4)regulatedId=id; 5)regulatedName=gene; 6)function=pm",
        SIGN,
    ),
    "SIGNOR": ("ENTITYA=tf; TYPEA=protein; ENTITYB=gene; EFFECT=regulates; PMID=bp; SCORE=weight", SIGN * WEIGHT),
    "VIPER's regulon": ("tf=tf; target=gene; tfmode=sign; likelihood=weight", SIGN * WEIGHT),
    "CellOracle": ("=rank; source=tf; target=gene; coef_mean=signed; coef_abs=weight; p=p; -logp=-logp", SIGN * WEIGHT),
    "Inferelator": (
        "target=gene; regulator=tf; combined_confidences=weight; beta.sign.sum=sign; var.exp.median=p",
        SIGN * WEIGHT,
    ),
    "PANDA": ("tf=tf; gene=gene; motif=0/1; force=signed", SIGN * WEIGHT),
    "Cytoscape": ("node1=tf; interaction=arrow; node2=gene", SIGN),
    "ChIPseeker": ("seqnames=chr1; start=start; end=end; geneId=bp; distanceToTSS=rank; SYMBOL=gene; TF=tf", 1),
    "signs as letters": ("TF=tf; target=gene; type=A/R", SIGN),
    "strands as letters": ("TF=tf; target=gene; side=F/R", 1),
    "a correlation": ("TF=tf; target=gene; correlation=signed; pvalue=p", SIGN * WEIGHT),
    "a knockout's changes": ("TF=tf; gene=gene; log2FoldChange=signed; padj=p", SIGN * WEIGHT),
}
FIELDS |= {
    name: np.where(SIGN < 0, down, up)
    for name, (down, up) in {
        "pm": ("-", "+"),
        "regulates": ("down-regulates quantity by repression", "up-regulates quantity by expression"),
        "arrow": ("-|", "->"),
        "A/R": ("R", "A"),
        "F/R": ("R", "F"),
    }.items()
}


def check_pairs(source, weights):
    binding = read_binding(source, known_genes=GENES)
    assert (binding.genes, binding.regulators, binding.weights.nnz) == (GENES, TFS[:4], N)
    np.testing.assert_allclose(binding.weights.toarray()[range(N), np.arange(N) % 4], weights, rtol=1e-6)


@pytest.mark.parametrize("name", PRIORS)
def test_a_prior_gives_its_pairs(saved, name):
    check_pairs(saved(written(PRIORS[name][0])), PRIORS[name][1])


def test_harmonizome_calls_the_targets_source(saved):
    source = saved(written("source=gene; source_desc=na; source_id=bp; target=tf; target_desc=na; weight=sign"))
    with pytest.raises(InputError, match="source has far more names than target"):
        read_binding(source)
    check_pairs(replace(source, columns=(("source", "target"), ("target", "source"))), SIGN)


def test_pyscenics_motifs_give_their_regulons(saved):
    pairs = pd.DataFrame({"TF": TFS, "MotifID": SIGN, "own": list(zip(GENES, WEIGHT.tolist(), strict=True))})
    motifs = pairs.groupby(["TF", "MotifID"])["own"].agg(list).to_frame("TargetGenes").assign(AUC=0.08, NES=3.4)
    motifs["Context"] = [frozenset({"top50", "repressing" if sign < 0 else "activating"}) for _, sign in motifs.index]
    check_pairs(saved(pd.concat({"Enrichment": motifs}, axis=1).to_csv()), SIGN * WEIGHT)


SETS = {tf: GENES[at::4] for at, tf in enumerate(TFS[:4])}


@pytest.mark.parametrize(
    ("header", "line", "mark"),
    [
        ("Term\tOverlap\tP-value\tGenes\n", "{}\t50/200\t0.01\t{}\n", ";"),
        ("ID\tGeneRatio\tpvalue\tgeneID\tCount\n", "{}\t50/200\t0.01\t{}\t50\n", "/"),
        ("pathway\tgenes\n", "{}\t{}\n", ", "),
        ("", "{}\t{}\n", ","),
    ],
)
def test_a_sets_genes_in_one_field(saved, header, line, mark):
    source = saved(header + "".join(line.format(name, mark.join(own)) for name, own in SETS.items()))
    assert read_described_sets(source)[0] == SETS


@pytest.mark.parametrize(
    "content",
    [
        written("species=Hs; official gene symbol=gene; cell type=tf; nicknames=id; ubiquitousness index=p"),
        written("group=tf; names=gene; scores=t; logfoldchanges=up; pvals=p"),
        written("=rank; p_val=p; avg_log2FC=up; cluster=tf; gene=gene", sep=","),
        written("cell_name=tf; marker=id; Symbol=gene; GeneID=bp; PMID=bp"),
        pd.DataFrame(SETS).to_csv(index=False),
        pd.DataFrame(SETS).to_csv(),
    ],
    ids=["PanglaoDB", "scanpy", "Seurat", "CellMarker", "a column for each", "scanpy's names"],
)
def test_markers_give_their_signatures(saved, content):
    assert read_signatures(saved(content), GENES).groupby("module")["gene"].agg(list).to_dict() == SETS


def test_two_columns_are_two_lists_unless_they_name_the_same_genes(saved):
    lists = {"early": GENES[:30], "late": GENES[30:60]}
    read = read_signatures(saved(pd.DataFrame(lists).to_csv(index=False)), GENES)
    assert read.groupby("module")["gene"].agg(list).to_dict() == lists
    for others in ([f"ENSG{number:011}" for number in range(30)], [gene.lower() for gene in GENES[:30]]):
        table = pd.DataFrame({"mine": GENES[:30], "theirs": others})
        assert read_signatures(saved(table.to_csv(index=False, header=False)), GENES)["gene"].tolist() == GENES[:30]


PEAKS = {
    "SEACR": ("=chr1; =start; =end; =weight; =se; =max", 30),
    "narrowPeak without names": ("=chr1; =start; =end; =; =bp; =.; =weight; =se; =se; =30", 30),
    "MACS": ("chr=chr1; start=start1; end=end; length=400; abs_summit=summit; pileup=wt; fold_enrichment=weight", 29),
    "ChIPseeker": ("seqnames=chr1; start=start1; end=end; width=400; score=weight; geneStart=bp; geneLength=bp", 200),
    "GRanges without widths": ("seqnames=chr1; start=start1; end=end; score=weight", 200),
    "epic2": ("#Chromosome=chr1; Start=start; End=end; PValue=p; Score=weight; Strand=.; ChIPCount=bp", 200),
    "HOMER": ("PeakID (cmd annotatePeaks.pl)=peak; Chr=chr1; Start=start1; End=end; Strand=+; Peak Score=weight", 200),
    "one column of places": ("peak=locus; score=weight", 200),
}


@pytest.mark.parametrize("name", PEAKS)
def test_peaks_have_their_places(saved, name):
    layout, summit = PEAKS[name]
    peaks = read_intervals(saved(written(layout, header=layout[0] != "=")))
    np.testing.assert_allclose(peaks.drop(columns="chrom"), np.c_[START, START + 400, START + summit, WEIGHT])


@pytest.mark.parametrize(
    "layout",
    [
        "=locus; {}=counts",
        "CHR=chr1; START=start; END=end; {}=counts",
        "chr=chr1; start=start; end=end; interval_id=peak; num_peaks=few; num_samples=few; {}=counts",
        "seqnames=chr1; start=start1; end=end; width=400; {}=counts; geneChr=chr; geneStrand=0/1; distanceToTSS=rank",
        "PeakID (cmd annotatePeaks.pl)=peak; Chr=chr1; Start=start1; End=end; Peak Score=wt; "
        "Focus Ratio/Region Size=p; Distance to TSS=rank; Entrez ID=bp; {}=counts",
        "chr=chr1; start=start; end=end; {}=counts; {}_rpkm=tpm",
    ],
)
def test_a_peak_matrix_gives_its_samples(saved, layout):
    peaks, samples, counts = read_peak_matrix(saved(written(layout)))
    assert (list(peaks.start), [own.name for own in samples]) == (list(START), sorted(SAMPLES))
    np.testing.assert_array_equal(counts, COUNTS[sorted(SAMPLES)])


@pytest.mark.parametrize(
    "line",
    [
        "Run={run},Assay Type=RNA-Seq,Bases=9{at},Sample Name=GSM{at},Library Name={name},condition={kind}",
        "=GSM{at},title={name},geo_accession=GSM{at},condition:ch1={kind}",
        "Source Name={name},Comment[ENA_RUN]={run},Factor Value[condition]={kind}",
        "sampleName={name},fileName={name}.htseq.txt,condition={kind}",
        "names={name},files=quants/{name}/quant.sf,condition={kind}",
    ],
)
def test_a_sheet_gives_its_conditions(saved, line):
    rows = [line.format(at=at, run=f"SRR{at}", name=name, kind=name[:2]) for at, name in enumerate(SAMPLES)]
    source = saved(pd.DataFrame([dict(part.split("=") for part in row.split(",")) for row in rows]).to_csv(index=False))
    assert set(SAMPLES) <= set(sample_names(source))
    assert read_samples(source, SAMPLES)["condition"].to_dict() == {name: name[:2] for name in SAMPLES}


PATIENTS = [f"TCGA-AA-{at:04}" for at in range(N)]
FIELDS |= {
    "patient": PATIENTS,
    "tumour": [f"{name}-01" for name in PATIENTS],
    "lower": [name.lower() for name in PATIENTS],
    "status": np.where(RANK % 2, "Dead", "Alive"),
    "coded": np.where(RANK % 2, "1:DECEASED", "0:LIVING"),
    "cause": np.where(RANK % 2, "Died of Disease", "Living"),
    "dead": np.where(RANK % 2, LENGTH.astype(str), "'--"),
    "alive": np.where(RANK % 2, "'--", LENGTH.astype(str)),
}
CLINICAL = {
    "TCGA-CDR": "=rank; bcr_patient_barcode=patient; last_contact_days_to=alive; death_days_to=dead; E=0/1; T=bp",
    "Xena": "sample=tumour; E=0/1; _PATIENT=patient; T=bp",
    "cBioPortal": "Study ID=brca; Patient ID=patient; Sample ID=tumour; T=bp; E=coded",
    "METABRIC": "PATIENT_ID=patient; COHORT=few; T=bp; E=coded; VITAL_STATUS=cause",
    "Firehose": "bcr_patient_barcode=lower; T=bp; E=0/1",
    "GDC": "cases.case_id=id; cases.submitter_id=patient; demographic.days_to_death=dead; E=status; "
    "diagnoses.days_to_last_follow_up=alive",
    "Xena's GDC": "submitter_id.samples=tumour; days_to_death.demographic=dead; E=status; "
    "days_to_last_follow_up.diagnoses=alive",
    "names in a column of any name": "number=rank; tumour=patient; T=bp; E=0/1",
}


@pytest.mark.parametrize("name", CLINICAL)
def test_patients_have_their_follow_up(saved, name):
    time = next((own.split("=")[0] for own in CLINICAL[name].split("; ") if "days_to_death" in own), "T")
    clinical = read_clinical(saved(written(CLINICAL[name])), time, "E")
    lines = clinical.lines_of([f"{own}-01A-11R" for own in PATIENTS], Source("cohort")).sort_index()
    np.testing.assert_array_equal(clinical.outcomes.loc[lines], np.c_[LENGTH, RANK % 2])


def test_totals_and_units_are_no_rows(saved, notes):
    def padded(content):
        header, rows = content.split("\n", 1)
        return saved(f"{header}\n\t-\t-\n{rows}Total\t9\t99\n")

    assert list(read_intervals(padded(written("chrom=chr1; start=start; end=end"))).start) == list(START)
    assert list(read_peak_matrix(padded(written("chr=chr1; start=start; end=end; {}=counts")))[0].start) == list(START)
    assert len(read_clinical(padded(written("patient=patient; T=bp; E=0/1")), "T", "E").outcomes) == N
    peaks = saved("", "none.bed").location
    assert [
        own.name
        for own in read_chip_sheet(padded(f"sample\ttime\treplicate\tpeaks\na\t0\t1\t{peaks}\nb\t9\t1\t{peaks}\n"))
    ] == ["a", "b"]
    assert sum("row of totals" in note for note in notes) == 4


@pytest.mark.parametrize("first", ["A title\t\n\t\nESR1\t1.8", "ESR1\t\uff11\uff0e\uff18"])
def test_a_ranked_list_keeps_its_first_gene(saved, first):
    values = read_expression(saved(f"{first}\nMYC\t1.25\nTFF1\t-0.5\n")).values["value"]
    assert values.to_dict() == pytest.approx({"ESR1": 1.8, "MYC": 1.25, "TFF1": -0.5})
    with pytest.raises(InputError, match=r"line 1.*'about 1\.8' is not a number"):
        read_expression(saved("ESR1\tabout 1.8\nMYC\t1.25\nTFF1\t-0.5\n"))


def test_numbers_and_labels_as_spreadsheets_write_them(saved):
    assert list(read_annotation(saved("chr1\t123.457\t123.857\tESR1\t0\t+\n")).tss) == [123457]
    check_pairs(saved(written("=tf; =gene; =way; =1.7046123e+07", header=False)), SIGN)
    sets = read_described_sets(saved("term\tgene\nr\u00e9 x\tA\nre\u0301\u00a0x\tB\n"))[0]
    assert sets == {"r\u00e9 x": ["A", "B"]}
