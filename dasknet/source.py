"""An input: a local file, a file on S3, or a DataFrame."""

import hashlib
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from io import BufferedReader, RawIOBase
from typing import IO, TYPE_CHECKING, cast

from upath import UPath

from dasknet.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from pandas import DataFrame
else:
    DataFrame = object  # pydantic resolves the annotations of a `Source`, and settings must not import pandas.

HASHED_BYTES = 1 << 29


def locate(text: str | os.PathLike[str], base: str = ".") -> UPath:
    """The absolute place that a user's path means, where `base` is the folder that a relative one starts from."""
    text = str(text)
    scheme, is_url, rest = text.partition("://")
    if not is_url:
        path = UPath(os.path.expanduser(text), protocol="")
        joined = path if path.is_absolute() else UPath(base) / text
        return joined if joined.protocol else UPath(os.path.abspath(str(joined)), protocol="")
    if scheme != "s3":
        raise InputError(f"Paths are local or start with s3://, not {scheme}://. Download the file first.")
    if "@" in rest.partition("/")[0] or ":" in rest.partition("/")[0] or "?" in rest:
        raise InputError("An s3:// path must not hold credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    return UPath(text)


@dataclass(frozen=True)
class Source:
    """`name` is what messages call it. It has either an absolute `location` or a `frame`."""

    name: str
    location: str = ""
    frame: DataFrame | None = field(default=None, compare=False, repr=False)

    @classmethod
    def file(cls, text: str | os.PathLike[str], base: str = ".") -> "Source":
        """A file that exists and is not empty."""
        path = locate(text, base)
        if not path.is_file():
            raise InputError(f"{text}: {'a folder or a pipe, not a file' if path.exists() else 'no such file'}.")
        if not path.stat().st_size:
            raise InputError(f"{text}: the file is empty.")
        return cls(str(text), str(path))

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
    def fingerprint(self) -> str:
        """Changes whenever the content does. Remote and very large files are known by their tag or time and size."""
        if self.frame is not None:
            return frame_digest(self.frame)
        path = self.path
        if path.protocol or self.size > HASHED_BYTES:
            return str(path.fs.ukey(path.path))
        with self.open(unpack=False) as file:
            return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()

    @contextmanager
    def open(self, unpack: bool = True) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if gzip, bzip2, xz or zstd. A fault while reading them is an `InputError`."""
        from isal.igzip_lib import IsalError
        from xopen import xopen

        damage = (EOFError, OSError, zlib.error, cast(type[Exception], IsalError), lzma.LZMAError)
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
    import pandas as pd

    digest = hashlib.sha256(repr((list(frame.columns), frame.index.names)).encode())
    digest.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    return digest.hexdigest()
