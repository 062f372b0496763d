"""The command line: how it starts, and how it ends."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence

from pcakm.cli import arguments
from pcakm.cli.wording import one_line
from pcakm.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    """Run `pcakm`. The status is 2 for bad arguments, and 1 for a table or file that won't do."""
    try:
        options = arguments.parse(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell("warning", str(message))
            from pcakm.cli.run import run

            run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        return 141
    except KeyboardInterrupt:  # scratch files are gone by now; don't wait for worker threads
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    except InputError as error:
        _tell("error", str(error))
        return 2 if isinstance(error, arguments.UsageError) else 1
    except OSError as error:
        _tell("error", f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return 1
    except MemoryError:
        _tell("error", "Out of memory. Give a table this large as a folder of Parquet files.")
        return 1
    return 0


def _tell(level: str, message: str) -> None:
    print(f"pcakm: {level}: {one_line(message)}", file=sys.stderr)
