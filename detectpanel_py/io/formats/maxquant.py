"""MaxQuant's output tables."""

from ..table_format import HeaderFormat

EVIDENCE = HeaderFormat(
    name="MaxQuant's evidence table",
    signature=("modifiedsequence", "rawfile"),
    unsupported_remedy="Use proteinGroups.txt.",
)

# The signature also matches peptides.txt.
PROTEIN_GROUPS = HeaderFormat(
    name="MaxQuant's table",
    signature=(
        "proteinids|leadingrazorprotein",
        "majorityproteinids|uniquegroups|fastaheaders|(lfq)?intensity.+",
    ),
    preset="intensity",
    id_headings=("proteinids",),
    value_templates=("LFQ intensity *", "Reporter intensity corrected *", "Intensity *"),
    control_rules=(
        ("reverse|decoy|(potential)?contaminant|onlyidentifiedbysite", r"\+"),
        ("proteinids", "(REV|CON)__.*|#.*"),
    ),
)
