"""Checks where the outputs go, before any work is done."""

import argparse
import os
from pathlib import Path

from pcakm.cli.arguments import OUTPUTS, SCREEN, UsageError, flag, given

ROW_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def check_destinations(options: argparse.Namespace) -> None:
    """Refuse an output that cannot be written, or would replace an input or another output."""
    inputs = [_real(path) for path in given(options, ("file", "apply")).values()]
    if options.from_folder:  # its files may be links to elsewhere
        inputs += inputs[0].rglob("*")
    taken: dict[str, str] = {}
    for name, path in given(options, OUTPUTS).items():
        if (name, path) == ("json", SCREEN):
            continue
        asked, target = f"{flag(name)} {path}", _real(path)
        if path == SCREEN:
            raise UsageError(f"{flag(name)} needs a file name; only --json can print.")
        if any(_same(place, kept) for place in (target, *target.parents) for kept in inputs):
            raise UsageError(f"{asked} would write over or into an input. Choose another path.")
        # Many file systems ignore letter case.
        if (other := taken.setdefault(str(target).casefold(), asked)) != asked:
            raise UsageError(f"{other} and {asked} are the same file. Give each its own.")
        if name == "output":
            suffixes = (".parquet",) if options.from_folder else ROW_SUFFIXES
            if Path(path).suffix.lower() not in suffixes:
                raise UsageError(f"{asked} must end in {' or '.join(suffixes)}.")
        if problem := _obstacle(target, folder=options.from_folder and name == "output"):
            raise UsageError(f"{asked} cannot be written: {problem}. Choose another path.")


def _real(path: str) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))  # resolve() raises on a loop of links


def _same(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)


def _obstacle(target: Path, folder: bool) -> str | None:
    if not target.parent.is_dir():
        return f"the folder {target.parent} does not exist"
    if os.path.lexists(target):
        if folder and (not target.is_dir() or any(target.iterdir())):
            return "a folder's rows go to a new or empty folder"
        if not folder and not target.is_file():
            return "it is a folder" if target.is_dir() else "it is not a regular file"
        if not os.access(target, os.W_OK):
            return "it is read-only"
    return None if os.access(target.parent, os.W_OK | os.X_OK) else "its folder is read-only"
