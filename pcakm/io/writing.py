"""Writes a file whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pcakm.errors import InputError

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def atomically(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same name, which replaces `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    with tempfile.TemporaryDirectory(prefix=".pcakm-", dir=target.parent) as folder:
        scratch = Path(folder) / target.name
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)  # a private file stays private
        scratch.replace(target)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
