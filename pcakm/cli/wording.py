"""Turns remedies that are worded for Python into the options that do the same."""

import re

from pcakm.cli.arguments import READING, SETTINGS, flag

_NAMES = "|".join(sorted({*READING, *(name for names in SETTINGS.values() for name in names)}))
_ARGUMENT = re.compile(rf"(?<![\w'\"/-])(?:({_NAMES})=(True)?(\S?)|k_max\b(?!'))")
_PHRASES = {
    "Convert it with pd.to_numeric": "Store it as numbers",
    "replace it with NaN": "name it in --missing",
    "mark it as missing": "name it in --missing",
}


def reworded(text: str) -> str:
    """`columns=` becomes `--columns`, and `header=2` becomes `--header 2`."""
    for python, shell in _PHRASES.items():
        text = text.replace(python, shell)
    return _ARGUMENT.sub(_as_option, text)


def one_line(message: str) -> str:
    """A reworded error or warning, without line breaks."""
    return " ".join(reworded(message).splitlines())


def _as_option(found: re.Match[str]) -> str:
    following = found[3] or ""
    space = " " if following.isalnum() or following in ("'", '"') else ""
    return flag(found[1] or "k_max") + space + following
