"""A session from start to end: holding the study, keeping its status, and stopping cleanly whatever the cause."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dasknet
from dasknet.engine.session import Session
from dasknet.engine.threads import in_background
from dasknet.engine.worker import is_full, no_space
from dasknet.errors import RunError
from dasknet.settings.base import Execution
from dasknet.store.status import State, is_cancelled

STATUS_SECONDS = 1
PUBLISHING_SECONDS = 2
"""How long a run that is stopping lets a result finish being published."""


class Cancelled(KeyboardInterrupt):
    """`dasknet status --cancel` stopped the run."""


def _watch(session: Session, lost: threading.Event, ended: threading.Event) -> None:
    """Keep the study's status current, and stop the session if it is cancelled or loses the study."""
    while not ended.wait(STATUS_SECONDS):
        if lost.is_set():
            session.stopped = RunError(f"{session.study.location}: another run took this study over.")
            return
        with suppress(Exception):  # A full disk or a lost connection is for the tasks to report.
            if is_cancelled(session.study, session.progress.status.run):
                session.stopped = Cancelled()
            session.progress.save()
            session.cluster.look_for_workers()


@contextmanager
def _reporting(session: Session, lost: threading.Event) -> Iterator[None]:
    """Keep the status and the log, to the very end."""
    progress, ended = session.progress, threading.Event()
    try:
        progress.log(f"dasknet {dasknet.__version__} started as {progress.status.where}.")
        progress.save()
        if is_cancelled(session.study, progress.status.run):
            raise Cancelled
        in_background(_watch, session, lost, ended)
        yield
        progress.close("finished", "")
    except BaseException as error:
        state: State = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
        progress.close("cancelled" if isinstance(error, Cancelled) else state, str(error))
        raise
    finally:
        ended.set()
        if not lost.is_set():
            with suppress(Exception):
                progress.save()


@contextmanager
def open_session(execution: Execution, quiet: bool = False) -> Iterator[Session]:
    session = Session(execution, quiet)
    with (
        _explained(execution.out),
        session.study.writing(session.progress.say) as lost,
        _reporting(session, lost),
        _explained(execution.out),
        session.resources,
    ):
        try:
            yield session
        finally:
            session.stopped = session.stopped or RunError("The run has ended.")
            if session.publishing.acquire(timeout=PUBLISHING_SECONDS):
                session.publishing.release()
            session.close()


@contextmanager
def _explained(location: str) -> Iterator[None]:
    """Put a full disk, or the loss of S3, in plain words."""
    try:
        yield
    except Exception as error:
        if is_full(error):
            raise no_space() from error
        if type(error).__module__.startswith(("botocore", "aiohttp")):
            raise RunError(f"{location}: the connection to S3 was lost ({type(error).__name__}).") from None
        raise
