"""The command line and the output of a benchmark that consists of named sections."""

import argparse
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

import detectpanel_py as dp


def run_sections(sections: Mapping[str, Callable[[], None]], description: str | None) -> None:
    """Run the sections that the command line names, or all of them."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", default=list(sections), help=", ".join(sections))
    names = parser.parse_args().sections
    for name in names:
        if name not in sections:
            parser.error(f"no section {name!r}")
    warnings.simplefilter("ignore", dp.PanelWarning)
    for name in names:
        print(f"\n== {name} ==", flush=True)
        sections[name]()


def print_rows(rows: list[dict[str, Any]]) -> None:
    print(pd.DataFrame(rows).round(3).to_string(index=False), flush=True)
