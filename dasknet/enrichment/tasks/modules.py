"""Testing a block of modules."""

from collections import defaultdict

from dasknet.engine.task import Output, task
from dasknet.enrichment.over_representation import Enrichment, Terms
from dasknet.enrichment.tables import TABLES, tabulate
from dasknet.enrichment.tasks.gene_sets import load_sets
from dasknet.numerics.rows import gather
from dasknet.store.bundle import Bundle


@task("Testing modules")
def enrich_block(sets: Bundle, block: Bundle, fdr: float, max_p: float) -> Output:
    """The block's `members` are rows of a module's `number`, its `course` and a `gene`'s position in the background.

    The modules of a course are one module at successive times.
    """
    terms = Terms(*load_sets(sets))
    pieces = defaultdict(list)
    for _, course in block.table("members").groupby("course"):
        tests = {number: Enrichment(terms, genes.to_numpy()) for number, genes in course.groupby("number")["gene"]}
        for table, rows in tabulate(tests, fdr, max_p):
            pieces[table].append(rows)
    return {table: gather(pieces[table], schema) for table, schema in TABLES.items()}
