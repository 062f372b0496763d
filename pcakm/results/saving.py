"""Results as versioned JSON: a result's fields by name, and nothing that can run.

So a change to the fields of a saved class changes the format. It then needs a new `VERSION`, and
a step in `restore` that brings the older files in tests/fixtures up to date.
"""

import dataclasses
import hashlib
import json
import math
import types
import typing
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.errors import InputError
from pcakm.io.writing import PathLike, write_text

FORMAT, VERSION = "pcakm", 1
NOT_SAVED = {"saved": False}  # the metadata of a field that holds the user's rows


def save(result: Any, kind: str, path: PathLike) -> None:
    body = _encode(result)
    header = {"format": FORMAT, "version": VERSION, "kind": kind, "sha256": _digest(body)}
    write_text(path, json.dumps(header | {"result": body}, allow_nan=False) + "\n")


def restore(path: PathLike, kinds: Mapping[str, type]) -> Any:
    """The result saved at `path`, as one of `kinds`."""
    damaged = f"{path} is damaged, or is not a saved pcakm model. Save the model again."
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
        if document["format"] != FORMAT:
            raise InputError(damaged)
        if document["version"] > VERSION:
            raise InputError(
                f"{path} has format version {document['version']}, from a newer pcakm; this one "
                f"reads up to version {VERSION}. Upgrade pcakm."
            )
        if document["sha256"] != _digest(document["result"]):
            raise InputError(damaged)
        return _decode(document["result"], kinds[document["kind"]])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(damaged) from error


def _digest(body: Any) -> str:
    """Indifferent to white space, so that reformatting a file does not damage it."""
    return hashlib.sha256(json.dumps(body).encode()).hexdigest()


def _saved_fields(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.metadata.get("saved", True)]


def _encode(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {name.lstrip("_"): _encode(getattr(value, name)) for name in _saved_fields(value)}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fiub":
        return value.tolist() if np.isfinite(value).all() else _encode(value.tolist())
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no NaN
    return value if isinstance(value, str | int | float | None) else str(value)


def _decode(value: Any, kind: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind in (Floats, Ints):
        return np.array(value, np.float64 if kind == Floats else np.int64)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _decode(value, arguments[0])
    if dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        fields = {
            name: _decode(value[name.lstrip("_")], hints[name]) for name in _saved_fields(kind)
        }
        return kind(**fields)  # type: ignore[operator]
    if origin is dict:
        return {key: _decode(item, arguments[1]) for key, item in value.items()}
    if origin is tuple:
        kinds = [arguments[0]] * len(value) if arguments[-1] is ... else arguments
        return tuple(_decode(item, each) for item, each in zip(value, kinds, strict=True))
    if kind is Hashable and isinstance(value, list):
        return tuple(_decode(item, Hashable) for item in value)
    return float(value) if kind is float else value
