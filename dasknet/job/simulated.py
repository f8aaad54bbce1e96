"""A job's [simulate] section: inputs that are made on the spot, and kept in the study."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dasknet.engine.task import content_key
from dasknet.job.file import Section, within
from dasknet.settings.simulate import SimulateSettings
from dasknet.store.files import read_files, remove, replace_bytes
from dasknet.store.study import Study

FOLDER = "simulated"


@contextmanager
def simulation(section: Section, seed: int | None) -> Iterator[Path]:
    """A temporary folder of the simulated files."""
    from dasknet.simulate.study import write_study

    with tempfile.TemporaryDirectory(prefix="dasknet-") as folder:
        with within(section.title):
            write_study(SimulateSettings.parse({"seed": seed, **section.values, "out": folder})).unlink()
        yield Path(folder)


def simulate_into(study: Study, section: Section, seed: int | None) -> str:
    """Put the files in the study, where workers can read them, unless they are there. Return their folder."""
    folder, key = study.folder / FOLDER, content_key(section.values, seed).encode()
    study.check_writable()
    if read_files([f"{folder}/.made-from"]) != [key]:
        from dasknet.simulate.study import move_simulation

        with simulation(section, seed) as made, study.writing():
            remove(folder / ".made-from")
            move_simulation(made, folder, renaming=True)
            replace_bytes(folder / ".made-from", key)
    return str(folder)
