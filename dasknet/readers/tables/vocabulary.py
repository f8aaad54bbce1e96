"""What other tools call their columns. Names are in order of preference, without case or punctuation."""

import re
from itertools import product


def _names(text: str) -> tuple[str, ...]:
    """The words of `text`, where `a{b,c}` stands for `ab` and `ac`."""
    choices = ([part.split(",") for part in re.split("[{}]", word)] for word in text.split())
    return tuple(dict.fromkeys("".join(parts) for word in choices for parts in product(*word)))


# What RegulonDB, ArrayExpress, GEO, GDC and Xena put around a name.
WRAPPING = r"^\d+\)|^(factor ?value|characteristics) ?\[|[:.]ch1$|^cases\.|\.?\b(demographic|diagnoses)\b"
# A table with such a column counts positions from 1, as HOMER, Bioconductor and BioMart do.
ONE_BASED = r"^PeakID|\(cmd=|(?i:focus.?ratio|find.?peaks|^seqnames$|^chromosome.(?:scaffold.)?name$)"

# Columns of names.
SYMBOL = _names("{gene,,prgene,hgnc,mgi,hugo}symbol {,external}genename geneshortname featurename geneassignment")
GENE = ("gene", "genes", "target", *SYMBOL, *_names("{,ensembl,entrez,ncbi}gene{id,stableid,} entrez{,id} targetid"))
IDENTIFIER = (*GENE, *_names("regulator tf factor id idref name{,s} orf x v1 feature{,id} probe{,id,setid} trackingid"))
TERM = _names("term set geneset gsname signature module pathway source goid go{,term}{accession,name,} cluster group")
TERM += _names("{term,set,geneset,pathway,module,cluster}{id,name} modulecolor{,s} celltype")
SAMPLE = _names("sample sample{id,name,s}")
SOURCE = _names("{tf,regulator,source}{genesymbol,symbol,name,} {transcription,}factor nametf regulatorygene from")
SOURCE += _names("entitya node1 motif{altid,name,,id} {source,tf,regulator}{id,gene,ensembl,entrez}")
TARGET = _names("target{genesymbol,symbol,name,,gene,genes,s,genename} nametarget gene to sequencename") + GENE
TARGET += _names("target{geneid,ensembl,entrez} regulated{name,gene,genename} entityb node2")
# Columns that tell apart the rows of one gene in a long table.
CONTRAST = _names("contrast comparison cluster{,id}")
DESIGN = (*SAMPLE, *CONTRAST, *_names("group condition treatment celltype time{,point} day hour dose rep{,licate}"))

# Columns of numbers that are never values.
ANNOTATION = _names("""
    {,gene,tx,transcript,chr,chrom}{chr,chrom,chromosome,start,end,stop,strand,length,width,biotype,type} seqnames locus
    chromosomename {start,end}position gene{start,end}bp {effective,eff,exon,cds}length {,gene}gccontent description
    id geneid {entrez,ncbi}{,id,gene,geneid} taxid symbol genesymbol genename gweight gorder total sum {,distanceto}tss
    {,peak}summit detection{p,pval,pvalue} total{count,counts,reads} row{sum,sums,mean,means} transcriptcount""")
OF_PEAKS = _names("""name peak{,id,score} {abs,}summit score signal{,value} fold{,enrichment} conc num{peaks,samples}
    focusratio{,/regionsize} regionsize pileup""")
# What a column of numbers measures. Of these, the first that a sample has is its value.
UNITS = {
    "counts": "{,raw,read,expected,est,total}count{,s} {total,unique}{gene,exon}reads numreads unstranded raw{,frags}",
    "sample": "",
    "normalised": "norm{,alized,alised}{,count,counts} cpm",
    "tpm": "{,n,p}tpm{,unstranded} abundance scaledestimate",
    "fpkm": "{fpkm,rpkm,fpkmuq}{,unstranded} stranded{first,second}",
    "signal": "{avg,}signal lfqintensity",
    "intensity": "intensity ibaq",
    "logged": "log{2,cpm,tpm} vst rlog",
}
_OTHERS = {
    "q_value": """{p,pval,pvals,pvalue}{adj,adjust,adjusted,corr,corrected} {adj,adjusted,fdr}{p,pval,pvalue} fwer
        fdr{,stepup} q{,val,value} bh bonferroni""",
    "p_value": "{,log10,neglog10}{p,pv,pval,pvals,pvalue} pr{f,t,z,chisq} detection{,p} ppee ppde svalue",
    "reads": "basemean",
    "summary": """{lfc,logfc,log2fc}se aveexpr amean pct{1,2,in,out,nzgroup,nzreference} conf{lo,hi} ci{l,r}
        {,bead,array}{stdev,stddev,stderr} {avg,}nbeads {pct,percent,percentage}gc{,content} {mean,var}obs seb
        {unshrunk,summary}logfc normalizedeffect prob peptides rss degreesfree techvar {,smooth,final}sigmasq""",
    "change": """{,avg}{log,log2,l2}{fc,foldchange,foldchanges,ratio} {fc,foldchange,ratio}log2 lfc avgdiff coef
        estimate""",
    "mean": "mean avg average median",
    "statistic": "stat statistic test{stat,val} tstatistic waldstat {,z}score scores t z",
    "fold": "{,abs}{foldchange,fc}{,abs} postfc ratio",
    "companion": "se sd sem var variance cv error {,effective,eff,exon,gene}length cov coverage gc max min",
    **dict(reversed(UNITS.items())),  # Of two units in a name, as in log2_TPM, the more derived one holds.
}
DEPENDENT = ("statistic", "fold", "companion")
"""These count only beside what they describe, since SD_1 or WT_end may be a sample."""
QUANTITIES = {name: role for role, names in reversed(_OTHERS.items()) for name in _names(names)}
RANKS = list(_OTHERS)

WEIGHT = _names("""weight mor score strength importance mi likelihood edgeweight coefmean combinedconfidences sign value
    average""")
SIGN = _names("mor sign {,tf}mode modeofregulation betasignsum regulation direction effect rho")
INHIBITS, STIMULATES = _names("{consensus,is}inhibition"), _names("{consensus,is}stimulation")
NEGATIVE = r"(?i)^(repress|inhibit|suppress|down|negative|decreas)[a-z _-]*$|^-[\d.]*$|^(-+\||R)$|'repressing'"
POSITIVE = r"(?i)^(activat|stimulat|induc|up|positive|increas)[a-z _-]*$|^\+[\d.]*$|^-+>$|'activating'"

PATIENT = _names("patient {patient,case,subject}{id,barcode,submitterid} bcrpatientbarcode submitterid")
SAMPLE_TYPE = _names("{sample,tissue}type tissue")
LAST_CONTACT = _names("daystolast{followup,contact,knownalive} last{contact,followup}daysto")
DEATH = _names("daystodeath deathdaysto")
