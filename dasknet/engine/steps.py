"""Running a job's analyses side by side, each in a thread of the driver."""

from contextlib import suppress

from dasknet.engine.order import Step
from dasknet.engine.provenance import answers
from dasknet.engine.run import Checked, produce
from dasknet.engine.session import Session
from dasknet.engine.threads import in_background
from dasknet.guards import memory
from dasknet.store.outputs import unwritten, write_tables
from dasknet.store.results import is_stale


def _reuse(session: Session, step: Step) -> bool:
    """Whether the study holds this very result, whole and with its files. Then no code of the stage is loaded."""
    study, bundle = session.study, session.study.bundle(step.name)
    if (record := bundle.read_record()) is None or not answers(record, step.settings):
        return False
    session.order.before_reading(step, step.after)
    with session.publishing:
        records = study.records()
        if step.name not in records or is_stale(step.name, record["reads"], records):
            return False
        if unwritten(study, records) & set(record["files"]) or not bundle.is_intact():
            return False
    for text in record["notes"]:
        session.progress.tell(text)
    session.progress.say(f"{step.name}: the study holds this result already.")
    session.findings[step.name] = record["findings"]
    return True


def _take(session: Session, step: Step) -> None:
    if not _reuse(session, step):
        with suppress(Checked):
            produce(session, step, step)
    session.progress.status.analyses[step.name] = "finished"
    session.order.has_checked(step)
    session.order.finished[step.name].set_result(None)


def run_steps(session: Session) -> None:
    """The calling thread only waits, so it answers Ctrl-C at once."""
    with memory.within(memory.machine_limit(session.execution.memory_limit), "this run"):
        session.order.wait([in_background(_take, session, step) for step in session.steps])
    write_tables(session.study)
