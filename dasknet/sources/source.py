"""An input: a local file, a file on S3, or a DataFrame."""

import lzma
import os
import posixpath
import socket
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context, ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
from io import BufferedReader, RawIOBase
from typing import IO, TYPE_CHECKING, Any, cast

from upath import UPath
from xxhash import xxh3_128

from dasknet.errors import InputError
from dasknet.sources import content
from dasknet.sources.content import is_remote

if TYPE_CHECKING:
    import pandas as pd
    from pandas import DataFrame
else:
    DataFrame = object  # pydantic resolves the annotations of a `Source`, and settings must not import pandas.

_tracked: ContextVar[tuple[list["Source"], ...]] = ContextVar("tracked", default=())


def locate(text: str | os.PathLike[str], base: str = ".") -> UPath:
    """The absolute place that a user's path means, where `base` is the folder that a relative one starts from."""
    text = str(text)
    scheme, is_url, rest = text.partition("://")
    if not is_url:
        path = UPath(os.path.expanduser(text), protocol="")
        if is_remote(base) and not path.is_absolute():
            return locate("s3://" + posixpath.normpath(f"{base.removeprefix('s3://')}/{text}"))
        return UPath(os.path.abspath(os.path.join(base, str(path))), protocol="")
    if scheme != "s3":
        raise InputError(f"Paths are local or start with s3://, not {scheme}://. Download the file first.")
    if "@" in rest.partition("/")[0] or ":" in rest.partition("/")[0] or "?" in rest:
        raise InputError("An s3:// path must not hold credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    if not find_spec("s3fs"):
        raise InputError(f"{text}: S3 needs one more package. Run: pip install '.[s3]'")
    return UPath(text.rstrip("/"), use_listings_cache=False)  # Other machines write there too.


@contextmanager
def reaching(location: str) -> Iterator[None]:
    """Explain why S3 cannot be used, without quoting its reply, which may hold a key."""
    try:
        yield
    except Exception as error:
        kind = type(error)
        if not is_remote(location) or not (kind is PermissionError or kind.__module__.startswith("botocore")):
            raise
        if kind is PermissionError or "Credential" in kind.__name__:
            cause = "S3 refused access. Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
        else:
            cause = (
                f"S3 cannot be reached ({kind.__name__}). Check the bucket's name, and AWS_ENDPOINT_URL if it is set"
            )
        raise InputError(f"{location}: {cause}.") from None


@contextmanager
def tracking(given: Iterable["Source"] = ()) -> Iterator[list["Source"]]:
    """Collect, beside those `given`, the sources that are made meanwhile, such as the files that a sheet names."""
    sources = list(given)
    token = _tracked.set((*_tracked.get(), sources))
    try:
        yield sources
    finally:
        _tracked.reset(token)


def is_input(path: UPath) -> bool:
    """Whether a file is among the sources being tracked, under this name or through a link."""
    places = {source.location for sources in _tracked.get() for source in sources if source.location}
    if is_remote(path) or not os.path.exists(str(path)):
        return str(path) in places
    return any(os.path.exists(place) and os.path.samefile(place, str(path)) for place in places)


@dataclass(frozen=True)
class Source:
    """`name` is what messages call it. It has either an absolute `location` or a `frame`."""

    name: str
    location: str = ""
    frame: DataFrame | None = field(default=None, compare=False, repr=False)
    setting: str = field(default="", compare=False, repr=False)
    """The setting that gave it, such as `expression`."""
    columns: tuple[tuple[str, str], ...] = ()
    """The roles that the user gave to a table's columns with `--columns`, as pairs of role and name."""

    def __post_init__(self) -> None:
        for sources in _tracked.get():
            sources.append(self)

    @classmethod
    def file(cls, text: str | os.PathLike[str], base: str = ".") -> "Source":
        """A file that exists and is not empty."""
        path = locate(text, base)
        if is_remote(path):  # Otherwise a refusal would pass for a missing file.
            with reaching(str(path)), suppress(FileNotFoundError):
                path.stat()
        if not path.is_file():
            raise InputError(f"{text}: {'a folder or a pipe, not a file' if path.exists() else 'no such file'}.")
        if not path.stat().st_size:
            raise InputError(f"{text}: the file is empty.")
        source = cls(str(text), str(path))
        source.check_unchanged()  # From now on.
        return source

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> UPath:
        return locate(self.location)

    def beside(self, text: str) -> "Source":
        """A file that this sheet names. A relative path starts from the sheet's folder."""
        return Source.file(text, str(self.path.parent) if self.location else ".")

    @cached_property
    def size(self) -> int:
        """Bytes as stored; 0 for a DataFrame."""
        return int(self.path.stat().st_size) if self.location else 0

    @cached_property
    def _stamp(self) -> str | None:
        return content.stamp(self.path)

    def _afresh(self) -> "Source":
        """A copy that remembers nothing of the file, and is not tracked."""
        return Context().run(replace, self)

    def check_unchanged(self) -> None:
        """Refuse a file that is no longer as it was when it was first seen."""
        if self.location and self._stamp != self._afresh()._stamp:
            raise InputError(f"{self}: the file changed during the run. Run again once it is complete.")

    @cached_property
    def digest(self) -> str:
        try:
            return frame_digest(self.frame) if self.frame is not None else content.digest(self.path)
        except PermissionError as error:
            raise InputError(f"{self}: no permission to read it.") from error

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the content does. A file too large to hash counts by all that the system says of it, too."""
        is_sampled = self.size > content.HASHED_BYTES and not is_remote(self.location)
        return self.digest + (str(self.path.fs.ukey(self.location)) if is_sampled else "")

    @contextmanager
    def vouched(self) -> Iterator[None]:
        """Make sure that what this machine reads meanwhile is the content that was fingerprinted, here or elsewhere."""
        here, host = self._afresh(), socket.gethostname()
        if here._stamp is None:
            raise InputError(
                f"{self}: {host} cannot see this file. Put it on a shared disk or on S3, and keep it there."
            )
        if here.digest != self.digest:
            raise InputError(
                f"{self}: the file changed during the run, or {host} has another file at {self.location}. "
                "Run again once it is complete, and the same on every machine."
            )
        try:
            yield
        finally:
            here.check_unchanged()

    @contextmanager
    def open(self, unpack: bool = True) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if gzip, bzip2, xz or zstd. A fault while reading them is an `InputError`."""
        from isal.igzip_lib import IsalError
        from xopen import xopen, zstd  # type: ignore[attr-defined]

        damage = (EOFError, OSError, zlib.error, cast(type[Exception], IsalError), lzma.LZMAError, zstd.ZstdError)
        try:
            with self.path.open("rb") as stored:
                if not unpack:
                    yield stored
                    return
                with xopen(cast(IO[bytes], _Nameless(cast(RawIOBase, stored))), "rb", threads=0) as unpacked:
                    yield unpacked
        except PermissionError as error:
            raise InputError(f"{self}: no permission to read it.") from error
        except damage as error:
            if getattr(error, "errno", None):  # The system failed, not the file.
                raise
            raise InputError(f"{self}: the file is cut off or damaged ({error}). Copy or download it again.") from error


class _Nameless(BufferedReader):
    """A file without its name, so that its content decides how it is unpacked: browsers unpack but keep `.gz`."""

    name = ""


def frame_digest(frame: "pd.DataFrame") -> str:
    """A hash of a table's labels and values."""
    import numpy as np
    import pandas as pd

    def add(values: Any) -> None:
        if isinstance(values.dtype, pd.CategoricalDtype):
            add(values.dtype.categories)
            array = values.array.codes
        elif isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
            array = values.to_numpy()
        else:
            array = pd.util.hash_pandas_object(values, index=False).to_numpy()
        digest.update(f"{array.dtype} {len(array)}".encode())
        digest.update(np.ascontiguousarray(array))

    digest = xxh3_128(repr((list(frame.columns), frame.index.names)).encode())
    add(frame.index)
    if len(set(frame.dtypes)) == 1 and frame.dtypes.iloc[0] in ("float32", "float64"):  # A matrix is held by rows.
        values = frame.to_numpy()
        for first in range(0, len(values), 1000):
            digest.update(np.ascontiguousarray(values[first : first + 1000]))
    else:
        for _, column in frame.items():
            add(column)
    return digest.hexdigest()
