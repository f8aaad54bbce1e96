"""A submitted run in its study: from its announcement until its driver takes over, and whatever it prints."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import time

from dasknet.guards.secrets import redacted
from dasknet.sources.content import is_remote
from dasknet.store.status import append_log, read_status, write_status
from dasknet.store.study import Study


def console_folder(study: Study) -> Path:
    """Where the processes' own output goes. It cannot be written to S3 as it comes."""
    return Path.cwd() if is_remote(study.folder) else Path(str(study.run))


def job_name(run: str) -> str:
    return f"dasknet-{run}"


def console_output(study: Study, run: str) -> str:
    """What a run's processes, and Slurm, printed beside the log."""
    files = sorted(console_folder(study).glob(f"{job_name(run)}*.out"))
    texts = {file.name: file.read_text(errors="replace") for file in files}
    return redacted("".join(f"\n--- {name}\n{text}" for name, text in texts.items() if text))


@contextmanager
def recording_failure(study: Study, run: str) -> Iterator[None]:
    """Put in the status an error that the engine never saw."""
    try:
        yield
    except BaseException as error:
        with suppress(Exception):
            status, message = read_status(study), redacted(str(error))
            if status and status.run == run and status.state in ("submitted", "failed") and status.message != message:
                status.state = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
                write_status(study, status.model_copy(update={"message": message, "updated": time()}))
                append_log(study, f"The submitted run {status.state}. {message}\n")
        raise
