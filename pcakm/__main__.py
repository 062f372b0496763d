"""`python -m pcakm`."""

import sys

from pcakm.cli import main

sys.exit(main())
