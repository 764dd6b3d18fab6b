"""FragPipe's combined protein table."""

from ..table_format import HeaderFormat

COMBINED_PROTEIN = HeaderFormat(
    name="FragPipe's table",
    signature=("protein", "proteinprobability", "toppeptideprobability"),
    preset="intensity",
    id_headings=("protein",),
    value_templates=("* MaxLFQ Intensity", "* Razor Intensity", "* Intensity"),
    control_rules=(("protein", "(contam|rev)_.*"),),
)
