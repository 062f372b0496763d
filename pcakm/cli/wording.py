"""Turns remedies that are worded for Python into the options that do the same."""

import re
from collections.abc import Collection

from pcakm.cli.arguments import READING, SETTINGS, flag

_NAMES = "|".join(sorted({*READING, *(name for names in SETTINGS.values() for name in names)}))
_PHRASES = {
    "Convert it with pd.to_numeric": "Store it as numbers",
    "replace it with NaN": "name it in --missing",
    ", or call .at(k) on this result": "",
}
_ANY_PHRASE = "|".join(r"[ \n]".join(map(re.escape, each.split())) for each in _PHRASES)
_REWORDED = re.compile(
    r"""(?P<quoted>(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"))"""
    rf"|(?P<phrase>{_ANY_PHRASE})"
    r"|missing=\[(?P<codes>[-\d., ]+)\]"
    rf"|(?<![\w/-])(?:(?P<name>{_NAMES})=(?P<truth>True|False)?(?=(?P<value>[\w'\"-])?)"
    r"|(?P<bare>k_m(?:ax|in))\b)"
)


def reworded(text: str, own: Collection[str] = ()) -> str:
    """`columns=` becomes `--columns`, and `header=2` becomes `--header 2`.

    What is quoted stays as it is, and so does anything that occurs in the user's `own` text.
    """

    def as_option(found: re.Match[str]) -> str:
        if found["quoted"] or any(found[0] in each for each in own):
            return found[0]
        if found["codes"]:
            return " ".join(f"--missing {code}" for code in found["codes"].split(", "))
        if found["phrase"]:
            return _PHRASES[found[0].replace("\n", " ")]
        name = found["name"] or found["bare"]
        if found["truth"]:
            return flag(name if found["truth"] == "True" else f"no_{name}")
        return flag(name) + (" " if found["value"] else "")

    return _REWORDED.sub(as_option, text)
