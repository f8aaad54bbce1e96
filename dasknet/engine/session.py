"""A session: one writer, one study and one cluster, for any number of analyses."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import dasknet
from dasknet.engine.cluster import Cluster
from dasknet.engine.progress import Progress
from dasknet.engine.run import Run
from dasknet.engine.task import code_version, content_key
from dasknet.engine.threads import single_threaded
from dasknet.notes import listening
from dasknet.settings.base import AnalysisSettings, Execution
from dasknet.source import Source
from dasknet.store.bundle import Bundle, Damaged, write_group
from dasknet.store.files import children
from dasknet.store.results import Result, publish
from dasknet.store.study import Study

LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "dask", "zarr")


def _provenance(settings: AnalysisSettings, run: Run, notes: list[str]) -> dict[str, Any]:
    values = [item for _, value in settings for item in (value if isinstance(value, tuple) else [value])]
    return {
        "versions": {"dasknet": dasknet.__version__, "code": code_version(), **{n: version(n) for n in LIBRARIES}},
        "settings": settings.model_dump(mode="json"),
        "inputs": {source.name: source.fingerprint for source in values if isinstance(source, Source)},
        "tasks": content_key(sorted(run.used)),
        "reads": run.reads,
        "notes": notes,
    }


@dataclass
class Session:
    study: Study
    cluster: Cluster
    progress: Progress
    findings: list[str] = field(default_factory=list)
    _publishing: threading.Lock = field(default_factory=threading.Lock)

    def analyse(self, analysis: str, stage: Callable[[Run, Any], Result], settings: AnalysisSettings) -> Result:
        """Run a stage and publish its result. Until that succeeds, the study keeps the analysis's earlier result."""
        notes: list[str] = []

        def record(text: str) -> None:
            if text not in notes:
                notes.append(text)
                self.progress.say(text)

        work = self.study.work(analysis)
        for group in (work.parent, work):
            write_group(group)
        repaired: set[str] = set()
        while True:
            run = Run(self, analysis)
            try:
                with listening(record):
                    result = stage(run, settings)
                with self._publishing:
                    stale = publish(self.study, analysis, result, _provenance(settings, run, notes))
                break
            except Damaged as damage:
                bundle = Bundle(damage.args[0])
                if bundle.location in repaired or bundle.path.parent != work:
                    raise
                self.progress.say(f"The stored task {bundle.path.name} is damaged, and is being redone.")
                repaired.add(bundle.location)
                bundle.discard()
        for name in stale:
            self.progress.say(f"The {name} results rested on tables that have changed, and were removed. Run it again.")
        for child in children(work):
            if child.name not in run.used and child.name != "zarr.json":
                Bundle(str(child)).discard()
        self.findings += result.findings
        return result


@contextmanager
def open_session(execution: Execution, quiet: bool = False) -> Iterator[Session]:
    study = Study(execution.out)
    with (
        study.writing(),
        single_threaded(),
        closing(Cluster(execution.workers, execution.scheduler)) as cluster,
        closing(Progress(quiet)) as progress,
    ):
        yield Session(study, cluster, progress)
