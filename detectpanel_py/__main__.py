"""`python -m detectpanel_py` is the `detectpanel` command."""

import sys

from .cli import run_program

if __name__ == "__main__":
    sys.exit(run_program())
