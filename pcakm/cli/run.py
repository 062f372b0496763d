"""From options to a result."""

import argparse

import pcakm
from pcakm.cli.arguments import SETTINGS, given


def run(options: argparse.Namespace) -> None:
    table = (
        getattr(pcakm.datasets, options.example)() if options.example else pcakm.read(options.file)
    )
    print(pcakm.search(table, **given(options, SETTINGS["search"])).summary())
