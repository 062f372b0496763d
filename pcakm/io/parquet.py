"""Reads a Parquet file, or a folder of them as a Dask table."""

import re
from collections.abc import Iterator
from itertools import accumulate, filterfalse, groupby
from pathlib import Path
from typing import Any

import pandas as pd

from pcakm.errors import InputError
from pcakm.io.contents import Contents, set_aside, undamaged
from pcakm.table.missing import MissingCodes
from pcakm.table.names import listed, refuse_repeats, unused_name

SUFFIXES = (".parquet", ".parq", ".pq")
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_PART_BYTES = 2**27  # row groups are joined into partitions of about this size, unpacked


def read_parquet(path: Path, missing: MissingCodes) -> Contents:
    import pyarrow.parquet

    if path.is_dir():
        table = _dataset(path).to_table()
    else:
        with pyarrow.parquet.ParquetFile(path) as file:
            table = file.read()
    refuse_repeats(table.schema.names)
    frame = _as_frame(table)
    index, frame = frame.index, frame.reset_index(drop=True)
    # Unnamed row numbers say nothing, and an index that is also a column says it twice.
    levels = [name for name in frame.columns if _UNNAMED_INDEX.fullmatch(str(name))]
    if index.names != [None] or index.dtype.kind not in "iu":
        for place, name in reversed(list(enumerate(index.names))):
            unnamed = unused_name(
                "index" if index.nlevels == 1 else f"level_{place}", frame.columns
            )
            if (name := unnamed if name is None else name) not in frame.columns:
                frame.insert(0, name, index.get_level_values(place))
                levels.append(name)
    set_aside(frame, levels, "index")
    return Contents(frame, stored=frame)


def read_parquet_folder(path: Path, missing: MissingCodes) -> Any:
    import dask.dataframe
    from dask.dataframe.utils import clear_known_categories

    dataset, parts = _dataset(path), []
    for file in dataset.get_fragments():
        sizes = accumulate(group.total_byte_size for group in file.row_groups)
        by_part = groupby(enumerate(sizes), lambda group: group[1] // _PART_BYTES)
        parts += [file.subset(row_group_ids=[n for n, _ in groups]) for _, groups in by_part]
    if not parts:
        raise InputError(f"The files in {path} have no rows. Check the export that made them.")
    stored = (dataset.schema.pandas_metadata or {}).get("index_columns", [])
    index = [name for name in stored if isinstance(name, str) and not _UNNAMED_INDEX.match(name)]
    names = list(filterfalse(_UNNAMED_INDEX.fullmatch, dataset.schema.names))
    empty = _as_part(dataset.schema.empty_table().select(names), index)
    return dask.dataframe.from_map(
        _read_part,
        parts,
        args=[dataset.schema, index, missing],
        meta=clear_known_categories(empty),
        enforce_metadata=False,
    )


def _read_part(
    part: Any, schema: Any, index: list[str], missing: MissingCodes, columns: Any = None
) -> pd.DataFrame:
    names = filterfalse(_UNNAMED_INDEX.fullmatch, schema.names) if columns is None else columns
    with undamaged(Path(part.path)):
        table = part.to_table(schema, columns=list(dict.fromkeys([*names, *index])))
    frame = _as_part(table, index)
    return missing.masked(frame if columns is None else frame[columns])


def _as_part(table: Any, index: list[str]) -> pd.DataFrame:
    """A partition. Dask has no index of several levels, so those become categories."""
    frame = _as_frame(table.replace_schema_metadata())
    if len(index) == 1:
        return frame.set_index(index)
    return frame.astype(dict.fromkeys(index, "category"))


def _dataset(folder: Path) -> Any:
    """The folder's parts under one schema, and a column for each level of folders such as a=1."""
    import pyarrow
    import pyarrow.dataset
    import pyarrow.parquet

    if (folder / "_delta_log").is_dir():
        raise InputError(
            f"{folder} is a Delta Lake table, whose files also hold deleted rows. Export it as "
            "plain Parquet."
        )
    schemas = {}
    for file in _part_files(folder, set()):
        with undamaged(file):  # now, rather than in the middle of a fit
            schemas[file] = pyarrow.parquet.read_schema(file)
    if not schemas:
        raise InputError(
            f"The folder {folder} holds no .parquet file. Name a file, or such a folder."
        )
    (first, schema), *others = schemas.items()
    for file, other in others:
        if odd := sorted(filterfalse(_UNNAMED_INDEX.fullmatch, {*schema.names} ^ {*other.names})):
            raise InputError(
                f"Only one of {first} and {file} has {listed(odd)}. Give every file the same "
                "columns."
            )
    levels = pyarrow.dataset.HivePartitioning.discover(infer_dictionary=True)
    files = [str(file) for file in schemas]
    options = {"format": "parquet", "partition_base_dir": str(folder)}
    found = pyarrow.dataset.dataset(files, partitioning=levels, **options)
    keys = [field for field in found.schema if field.name not in schema.names]
    try:
        schema = pyarrow.unify_schemas(list(schemas.values()), promote_options="permissive")
    except pyarrow.ArrowException as error:
        raise InputError(
            f"The files in {folder} give a column different types ({error}). Save them alike."
        ) from error
    schema = pyarrow.schema([*schema, *keys], schema.metadata)
    return pyarrow.dataset.dataset(files, schema, partitioning=found.partitioning, **options)


def _part_files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Each Parquet file once, whatever its name, but not the copies that writers hide."""
    for path in sorted(folder.iterdir()):
        # Such as _temporary and _metadata, but not a partition such as _year=2024.
        working = path.name[0] == "_" and "=" not in path.name and path.suffix not in SUFFIXES
        if path.name[0] == "." or working or path.resolve() in seen:
            continue
        seen.add(path.resolve())
        if path.is_dir():
            yield from _part_files(path, seen)
        elif path.suffix.lower() in SUFFIXES:
            yield path
        elif path.is_file():
            with path.open("rb") as file:
                if file.read(4) == b"PAR1":
                    yield path


def _as_frame(table: Any) -> pd.DataFrame:
    frame = table.to_pandas()
    for name, column in zip(table.schema.names, table.columns, strict=True):
        # pandas would round whole numbers to doubles, to make room for the gap.
        if column.null_count and "int" in str(column.type)[:4] and name in frame.columns:
            nullable = str(column.type).title().replace("Uint", "UInt")
            frame[name] = pd.api.types.pandas_dtype(nullable).__from_arrow__(column)
    return frame
