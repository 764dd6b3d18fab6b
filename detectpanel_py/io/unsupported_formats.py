"""Detection of unsupported formats, so that the error names the format and how to convert it."""

import re
from pathlib import Path

from ..errors import InputError

_MAX_SIGNATURE_BYTES = 4096

_EXPORT_CSV = "Export a table of the measurements as CSV."
_QUANTIFY_FIRST = "Quantify the samples first, and pass the resulting table."
_LOAD_WITH_SCANPY = "Load it with scanpy, and save it as an .h5ad file."
_LOAD_IN_R = "Load it in R and pass the object to this package there, or save a table with write.csv."

# A pattern for the start of the decompressed file, the format's description, and the remedy.
_SIGNATURES = (
    (rb"[XAB]\n\0\0\0[\x02\x03]", "an R object (.rds)", _LOAD_IN_R),
    (rb"RD[XAB][23]\n", "an R workspace (.RData)", _LOAD_IN_R),
    (
        rb"MuData \(format-version=",
        "a MuData file, which holds several assays",
        "Give it to the command line as its only matrix, named .h5mu, or load it with mudata.read_h5mu.",
    ),
    (rb"\x89HDF", "an HDF5 file, such as 10x's .h5, loom or BIOM, and is not named .h5ad", _LOAD_WITH_SCANPY),
    (rb"%%MatrixMarket", "a Matrix Market file, as 10x Genomics writes, and has no ids", _LOAD_WITH_SCANPY),
    (rb"(?s).{0,2000}\n\^(?:SERIES|PLATFORM|SAMPLE) = ", "a GEO SOFT family file", "Use the series matrix."),
    (rb"BAM\x01|CRAM[\x02\x03]|@(?:HD|SQ)\t", "a file of alignments (BAM, CRAM or SAM)", _QUANTIFY_FIRST),
    (rb"@.*\n[ACGTN]+\r?\n\+", "a FASTQ file of reads", _QUANTIFY_FIRST),
    (rb">.*\n[A-Za-z]{20,}\r?\n", "a FASTA file of sequences", _QUANTIFY_FIRST),
    (rb"##fileformat=VCF", "a VCF file of variants", _EXPORT_CSV),
    (
        rb"\[CEL\]|@\0\0\0\x04\0\0\0|;\x01\0\0\0",
        "an Affymetrix CEL file",
        "Summarise the arrays first, for example with RMA.",
    ),
    (rb"IDAT[\x01\x03]\0", "an Illumina IDAT file", _QUANTIFY_FIRST),
    (rb"TYPE\ttext\t.*\nFEPARAMS", "an Agilent Feature Extraction file", "Normalise the arrays with limma."),
    (rb"FCS[23]\.\d ", "a flow cytometry file (FCS)", _QUANTIFY_FIRST),
    (rb"(?:COM\t.*\n)*MTD\tmzTab", "an mzTab file", _EXPORT_CSV),
    (rb"\$FL[23]@", "an SPSS file", _EXPORT_CSV),
    (rb"<stata_dta>", "a Stata file", _EXPORT_CSV),
    (rb"\0{12}\xc2\xea\x81`|HEADER RECORD\*{7}", "a SAS file", _EXPORT_CSV),
    (rb"ARROW1\0", "a Feather file", "Save it as Parquet or CSV."),
    (
        rb"\x80[\x02-\x05]|\x93NUMPY",
        "a Python pickle or NumPy file",
        "Load it in Python, and save it as CSV or Parquet.",
    ),
    (rb"%PDF-", "a PDF document", _EXPORT_CSV),
    (rb"(?i)\s*<(?:\?xml|!doctype|html|table)", "an XML or HTML document", _EXPORT_CSV),
    (rb'\s*\[?\s*\{\s*"', "a JSON file", f"{_EXPORT_CSV} For BIOM, use biom convert --to-tsv."),
    (
        rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
        "compressed, but not with gzip",
        "Decompress it.",
    ),
    (rb"(?s).{257}ustar[\0 ]", "a tar archive", "Extract it, and pass the directory."),
)


def check_file_supported(content: bytes) -> None:
    """Raise `InputError` if `content` starts with the signature of an unsupported format."""
    for signature, description, remedy in _SIGNATURES:
        if re.match(signature, content[:_MAX_SIGNATURE_BYTES]):
            raise InputError(f"The file is {description}.", remedy)


def check_directory_supported(directory: Path) -> None:
    """Raise `InputError` if `directory` is a 10x Genomics output or a Zarr store."""
    if any(directory.glob("*matrix.mtx*")):
        raise InputError(
            "The directory is a 10x Genomics output, with a Matrix Market file of cells.", _LOAD_WITH_SCANPY
        )
    if (directory / ".zgroup").exists() or (directory / "zarr.json").exists():
        raise InputError(
            "The directory is a Zarr store.", "Open it with anndata, and save it as an .h5ad file."
        )
