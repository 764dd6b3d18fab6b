"""The example cohort that is distributed with the package."""

from pathlib import Path

import pandas as pd

_DATA_DIRECTORY = Path(__file__).with_name("leukemia")


def example_symbols() -> pd.Series:
    """Load the gene symbols of the example's probes, for `marker_names`.

    Returns:
        A Series from probe to symbol. A few probes have none.

    Examples:
        >>> dp.example_symbols()["1636_g_at"]
        'ABL1'
    """
    return pd.read_csv(_DATA_DIRECTORY / "symbols.csv", index_col=0)["symbol"]


def load_example() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Load the expression and metadata of a leukaemia study.

    The outcome is `group`, "BCR/ABL" or "NEG". Use it with preset="log". The data are from Chiaretti et al.
    (2004), through Bioconductor's ALL package (Artistic-2.0). The probes are those of highest variance,
    chosen without the outcome.

    Returns:
        The `expression` (2,000 probes x 79 patients, log2) and the `metadata`.

    Examples:
        >>> expression, metadata = dp.load_example()
        >>> expression.shape
        (2000, 79)
    """
    expression = pd.read_csv(_DATA_DIRECTORY / "expression.csv.gz", index_col=0)
    metadata = pd.read_csv(_DATA_DIRECTORY / "metadata.csv", dtype={"sample": str}).set_index("sample")
    return expression, metadata
