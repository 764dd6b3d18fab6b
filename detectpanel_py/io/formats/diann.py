"""DIA-NN's reports."""

from ..table_format import HeaderFormat

MAIN_REPORT = HeaderFormat(
    name="DIA-NN's main report, with a row for each precursor",
    signature=("run", "proteingroup", "precursorid"),
    unsupported_remedy="Use report.pg_matrix.tsv, which has the filtered protein quantities.",
)

MATRIX = HeaderFormat(
    name="DIA-NN's matrix",
    signature=("proteingroup", "proteinids|proteinnames|genes"),
    preset="intensity",
    id_headings=("precursorid", "proteingroup"),
    annotation_headings=(
        "proteingroup|firstproteindescription|proteotypic|(stripped|modified)sequence|precursor.+"
    ),
    control_rules=(("proteingroup", "(cRAP-|contam_|Cont_).*"),),
    omits_empty_cells=True,
)
