"""The meaning of row and column names. Patterns ignore letter case, spaces and punctuation."""

import re
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=2**14)
def normalize_name(name: str) -> str:
    """Return the letters and digits of `name`, in lower case."""
    return re.sub(r"[\W_]+", "", name.casefold())


class NamePattern:
    """A set of names, defined by regular expressions for their normalised form.

    `name in pattern` tests membership, and `first | second` is the union.
    """

    def __init__(self, *patterns: str) -> None:
        self.pattern = "|".join(patterns)
        self._compiled = re.compile(self.pattern)

    def __contains__(self, name: str) -> bool:
        return self._compiled.fullmatch(normalize_name(name)) is not None

    def __or__(self, other: "NamePattern") -> "NamePattern":
        return NamePattern(self.pattern, other.pattern)

    def find_indices(self, names: Iterable[str]) -> list[int]:
        """Return the indices of the `names` that match."""
        return [index for index, name in enumerate(names) if name in self]

    def matches_any(self, names: Iterable[str]) -> bool:
        """Return whether any of `names` matches."""
        return any(name in self for name in names)


# Headings of id columns.
SAMPLE = NamePattern(r"(sample|specimen)s?(id|name|identifier|code|no|number|barcode)?|geoaccession")
SUBJECT = NamePattern(r"(patient|subject|participant)(id)?")
# These may head sample ids, but also other ids.
GENERIC_SAMPLE_ID = NamePattern(r"id|name|run|barcode|accession|library(id)?") | SUBJECT
FEATURE = NamePattern(
    r"(gene|feature|probe|probeset|transcript|protein|mirna|marker|biomarker|target|assay|analyte|metabolite"
    r"|compound|peptide|detector|otu|asv|taxon|clade|ensembl|entrez|refseq|uniprot|hgnc|hugo|mgi|olink|ncbi)"
    r"s?(gene|transcript)?(id|name|symbol)?s?",
    r"id|idref|name|symbol|tx|trackingid|externalgenename",
)
ID = SAMPLE | GENERIC_SAMPLE_ID | FEATURE
ROW_NUMBER = NamePattern(r"|x|v1|no|nr|row|index|unnamed0")
_ID_SUFFIX = re.compile(r".*(?:[\W_][iI][dD]|[a-z]I[dD])")
# Unlike gene symbols, these ids cannot be those of samples or of clinical variables.
DATABASE_ID = re.compile(
    r"ENS[A-Z]*[GTP]\d{6}|ILMN_\d|(?:hsa|mmu|rno)[-._]|(?:miR|mir|let)[-._]\d|[a-z]{2}\|\w+\||\d+(_[a-z])?_at$"
    r"|[NX][MRP]_\d{6}|cg\d{8}|OID\d{5}|[kdpcofgs]__"
)

# Names of rows and columns that hold no measurements.
# Short words that are also gene symbols (GC, MAX, SET) are deliberately omitted.
ANNOTATION = ID | NamePattern(
    r"(gene|transcript|tx|feature|exon)?(chr|chrom|chromosome|seqnames?|start|end|stop|strand|length|width"
    r"|classcode|biotype|type|description|title|locus|position)(name|position|bp|kb)?",
    r"eff(ective)?length|gc(content|percent)|percentgc|taxonomy(id)?|(ncbi)?taxid|species|notes?|comments?|lod",
    r"basemean|log2?(fc|foldchange)|logcpm|lfcse|aveexpr|pval(ue)?|padj|adjpval|qvalue|fdr",
    r"molweight(kda)?|mz|retentiontime|(unique)?peptides|sequencecoverage",
)
PERSONAL = NamePattern(r"age((in)?(years?|yrs?|y|months)|at.+)?|sex|gender|bmi")
CLINICAL = PERSONAL | NamePattern(
    r"group|outcome|label|class|status|diagnosis|disease|condition|response|phenotype|batch|plate"
)
TEST_RESULT = NamePattern(r"log2?(fc|foldchange)|pval(ue)?|padj|adjpval|fdr")
TEST_STATISTIC = NamePattern("t|b|f|z|lr|stat")
# Wells without a specimen. "Control" alone is not included, because it is as often a healthy donor.
BLANK_WELL = NamePattern(r"(ntc|notemplate(control)?|nort|blank)\d*")
SUMMARY = NamePattern(
    r"(grand|row|col|column)?(total|sum|mean|average|median)s?(counts?|reads)?",
    r"lib(rary)?size|stdev|stddev|variance",
)
PIPELINE_SUMMARY = NamePattern(
    r"nofeature|ambiguous|toolowaqual|notaligned|alignmentnotunique",
    r"n(unmapped|multimapping|nofeature|ambiguous)",
)

# Words from which programs build their headings.
AMOUNT_WORDS = (
    r"raw|reads?|counts?|expected|norm|normali[sz]ed|scaled|adj|adjusted|corrected|imputed|[cr]pm|tpm|[fr]pkm"
    r"|tmm|vst|rlog|zscore|log|log2|log10|intensity|intensities|(?:max)?lfq|ibaq|abundances?|area|height|signal"
    r"|spectral|quantity|ratio|percent|pct|frac|fraction|num|expression|value"
)
STATISTIC_WORDS = r"pval|pvalue|qvalue|call|flag|sd|stdev|stderr|nbeads|peptides|psms|coverage"
_SUMMARY_OR_TEST_WORD = NamePattern(
    r"mean|average|avg|median|stdev|log2?fc|fold|foldchange|pval|pvalue|padj|fdr|qvalue"
)
_PROPERTY_WORD = _SUMMARY_OR_TEST_WORD | NamePattern(
    STATISTIC_WORDS,
    r"total|sum|min|max|std|var|variance|cv|score|probability|length|len|size|mass|mw|weight|charge|rt|time|mz"
    r"|sequences|exons|gc|rank|stat|statistic|dispersion|deviation|index|number|missing",
    r"exon|aas|pi|(mz|rt)(med|min|max)|npeaks",
)
_GENERIC_WORD = NamePattern(
    AMOUNT_WORDS,
    r"of|per|in|all|n|no|nr|p|q|row|gene|transcript|protein|proteins|peptide|sequence|samples|unique|razor"
    r"|top|stripped|proteotypic|summarized|combined|detection|retention|molecular|mol|calc|kda|bp|kb|dev|change"
    r"|exonic|content|effective|posterior|standard|base|tx|pep|est|new|added|assigned|kraken|conf|lo|hi",
)
_INSTRUMENT_WORD = NamePattern(
    "threshold|quality|confidence|droplets?|partitions?|positives|negatives|dilution|recovery|background"
    "|peptides|psms?|spectra|retention|kda|fwhm|injection|events|saturat(ed|ion)|[lu]?loq|[lu]?lod|stdev"
)
_INSTRUMENT_ABBREVIATION = NamePattern("mz|rt|ri|cv|sd|mw|ci|ppm|well|spot|plate|snr")
_INSTRUMENT_HEADING = NamePattern("mz|rt|cv|well|spot|value|signal|mfi|r?conc|concentration")
_MASS_TO_CHARGE = re.compile(r"\bm[/.]z\b", re.IGNORECASE)


def _split_words(heading: str) -> list[str]:
    """Return the words of a heading, split at punctuation and at the capitals of camel case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", heading))


def is_id_heading(heading: str) -> bool:
    """Return whether `heading` is that of any ids, in a table with a row for each sample."""
    return heading in ID or _ID_SUFFIX.fullmatch(heading) is not None


def is_feature_id_heading(heading: str) -> bool:
    """Return whether `heading` is that of feature ids, and cannot be that of sample ids."""
    return heading in FEATURE and heading not in GENERIC_SAMPLE_ID


def is_feature_property(heading: str) -> bool:
    """Return whether `heading` names a property of the features, as "mean_norm" and "RT [min]" do."""
    words = _split_words(heading)
    has_only_known_words = all(word in _PROPERTY_WORD or word in _GENERIC_WORD for word in words)
    return has_only_known_words and _PROPERTY_WORD.matches_any(words)


def is_quantity_heading(heading: str) -> bool:
    """Return whether `heading` names a quantity and no sample, as "TPM" and "new_est_reads" do."""
    return bool(heading) and all(word in _GENERIC_WORD for word in _split_words(heading))


def is_statistic_heading(heading: str, among_samples: bool) -> bool:
    """Return whether `heading` has a word such as "FDR". "Mean" counts only among samples, not markers."""
    pattern = _SUMMARY_OR_TEST_WORD if among_samples else TEST_RESULT
    return pattern.matches_any(_split_words(heading))


def is_instrument_field(heading: str) -> bool:
    """Return whether `heading` names an instrument's setting or statistic, such as "Droplets"."""
    words = _split_words(_MASS_TO_CHARGE.sub("mz", heading))
    if heading in _INSTRUMENT_HEADING or any(word.rstrip("0123456789") in _INSTRUMENT_WORD for word in words):
        return True
    # "RT" and "CV" also abbreviate groups in numbered sample ids, as in "CV_21".
    is_numbered = any(map(str.isdigit, heading))
    return len(words) > 1 and not is_numbered and _INSTRUMENT_ABBREVIATION.matches_any(words)
