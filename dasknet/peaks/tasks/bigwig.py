"""Writing a whole bigWig file or failing. pybigtools prints most errors and returns, and panics at the others."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from dasknet.errors import RunError

MAGIC = (0x888FFC26).to_bytes(4, "little")
"""A finished file starts and ends with it."""

type Row = tuple[str, int, int, float]


def _is_finished(path: Path) -> bool:
    with path.open("rb") as file:
        first = file.read(len(MAGIC))
        file.seek(max(path.stat().st_size - len(MAGIC), 0))
        return first == MAGIC == file.read()


def write(path: Path, sizes: Mapping[str, int], rows: Iterable[Row]) -> None:
    """`rows` are chrom, start, end and value, in order. An error in making them is raised as it is."""
    import pybigtools

    failures: list[BaseException] = []

    def watched() -> Iterator[Row]:
        try:
            yield from rows
        except GeneratorExit:
            raise
        except BaseException as error:
            failures.append(error)

    try:
        pybigtools.open(str(path), "w").write(dict(sizes), watched())
        is_whole = _is_finished(path)
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # The class cannot be imported.
            raise
        is_whole = False
    if failures:
        raise failures[0]
    if not is_whole:
        raise RunError(
            "Could not write a bigWig file. Check that the study's disk and the temporary folder have room, "
            "then run again."
        )
