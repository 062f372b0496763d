"""How well the default search finds groups: python -m benchmarks.choosing_k PART."""

import argparse
from pathlib import Path

from benchmarks.choosing_k import generated, real, unlabelled


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    recorded = parts.add_parser("real", help=real.__doc__)
    recorded.add_argument(
        "folders", type=Path, nargs="+", help="each with numeric/, mixed/ or wide/"
    )
    recorded.add_argument("--peers", type=Path, metavar="CACHE", help="a folder for R's answers")
    parts.add_parser("generated", help=generated.__doc__)
    suite = parts.add_parser("suite", help="How often it finds the k of a folder's tables.")
    suite.add_argument("folder", type=Path, help="of CSV files with a `label` column")
    parts.add_parser("unlabelled", help=unlabelled.__doc__)
    options = parser.parse_args()
    if options.part == "real":
        for folder in options.folders:
            real.report(folder, options.peers)
    elif options.part == "generated":
        generated.report(generated.tables(generated.FRESH_BATCH))
    elif options.part == "suite":
        generated.report(generated.suite(options.folder))
    else:
        unlabelled.report()


if __name__ == "__main__":
    main()
