"""The command line: how it starts, and how it ends."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from pcakm.cli import arguments, stopping
from pcakm.cli.destinations import check_destinations
from pcakm.cli.wording import reworded
from pcakm.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    """Run `pcakm`. The status is 2 for bad arguments, and 1 for a table or file that won't do."""
    argv = sys.argv[1:] if argv is None else argv
    own = {word.partition("=")[2] if word.startswith("--") else word for word in argv}

    def tell(level: str, message: object) -> None:
        print(f"pcakm: {level}:", *reworded(str(message), own).splitlines(), file=sys.stderr)

    try:
        options = arguments.parse(argv)
        check_destinations(options)
        if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a column's letters
            sys.stdout.reconfigure(errors="backslashreplace")
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell("warning", message)
            with stopping.at_once():
                from pcakm.cli.run import run
            run(options, own)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        return 141
    except KeyboardInterrupt as interruption:  # scratch files are gone by now
        stopping.stop(interruption)
    except InputError as error:
        tell("error", error)
        return 2 if isinstance(error, arguments.UsageError) else 1
    except OSError as error:
        tell("error", f"{error.filename}: {error.strerror}." if error.filename else error)
        return 1
    except MemoryError:
        tell("error", "Out of memory. Give a table this large as a folder of Parquet files.")
        return 1
    return 0
