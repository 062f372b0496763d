"""Records as versioned JSON files with a checksum. They hold nothing that can run."""

import hashlib
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pcakm.engine.assigner import Record
from pcakm.errors import InputError
from pcakm.io.writing import PathLike, write_text
from pcakm.results import format_1

Result = TypeVar("Result")

FORMAT, VERSION = "pcakm", 2


def save(record: Record, path: PathLike) -> None:
    plain = _plain(record)
    header = {"format": FORMAT, "version": VERSION, "sha256": _checksum(plain)}
    write_text(path, json.dumps(header | {"record": plain}, allow_nan=False) + "\n")


def restore(path: PathLike, build: Callable[[Record], Result]) -> Result:
    """What `build` makes of the record at `path`, once that is in today's format."""
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
        if document["format"] == FORMAT and document["version"] > VERSION:
            raise InputError(
                f"{path} has format version {document['version']}, from a newer pcakm; this one "
                f"reads up to version {VERSION}. Upgrade pcakm."
            )
        return build(_verified(document))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not a saved pcakm model. Save the model again."
        ) from error


def _verified(document: Record) -> Record:
    old = document["version"] == 1
    checksum = format_1.checksum(document["result"]) if old else _checksum(document["record"])
    if (document["format"], document["sha256"]) != (FORMAT, checksum):
        raise ValueError("The checksum does not match.")
    return format_1.migrated(document["kind"], document["result"]) if old else document["record"]


def _checksum(record: Record) -> str:
    """Indifferent to white space, the order of keys, and whether 3.0 is written as 3."""
    doubles = json.loads(json.dumps(record), parse_int=float, parse_float=lambda x: float(x) + 0.0)
    return hashlib.sha256(json.dumps(doubles, sort_keys=True).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fiub":
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no NaN
    return value if isinstance(value, str | int | float | None) else str(value)
