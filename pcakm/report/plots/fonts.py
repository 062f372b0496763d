"""Finds an installed font for text, such as Korean, that matplotlib's own font cannot draw."""

import contextlib
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def supply(figure: Figure) -> None:
    """Give each text fonts for the letters that its own lacks. No setting of matplotlib changes."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    lacking = {
        letter
        for text in texts
        for font in [font_manager.get_font(font_manager.findfont(text.get_fontproperties()))]
        for letter in text.get_text()
        if letter.isprintable() and not font.get_char_index(ord(letter))
    }
    if families := _families(frozenset(lacking)):
        for text in texts:
            own = list(dict.fromkeys([*text.get_fontfamily(), *families]))
            text.set(fontfamily=own, fontweight="normal")  # they may have no bold face


@cache
def _families(letters: frozenset[str]) -> list[str]:
    """The names of fonts that have the `letters` between them."""
    families: list[str] = []
    # The system's own list, since matplotlib's knows no font installed after its first use.
    for path in sorted(font_manager.findSystemFonts(), key=_preference) if letters else []:
        with contextlib.suppress(OSError, RuntimeError):  # a bitmap font, or a damaged file
            font = FT2Font(path)
            held = {letter for letter in letters if font.get_char_index(ord(letter))}
            if held and "lastresort" not in font.family_name.casefold().replace(" ", ""):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                letters -= held
        if not letters:
            break
    return families


def _preference(path: str) -> tuple[bool, bool, int, str]:
    """Plain sans-serif faces first, to match the rest of the plot."""
    name = Path(path).stem.casefold()
    styled = any(word in name for word in ("bold", "italic", "oblique", "light", "thin", "black"))
    return styled, "serif" in name or "mono" in name, len(name), path
