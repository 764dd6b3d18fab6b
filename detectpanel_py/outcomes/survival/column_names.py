"""Infer the time unit, or the code of the event, from the name of a metadata column."""

import re
from itertools import pairwise
from typing import Any

_UNIT_PATTERNS = {
    "days": r"days?",
    "weeks": r"weeks?|wks?",
    "months": r"months?|mos?|mths?|mons?",
    "years": r"years?|yrs?",
}
# "Yes" in a column with such a name can only mean that the event occurred.
_EVENT_WORD = re.compile(
    r"events?|evt|dead|deaths?|died|deceased|mortality|fail(ed|ure)?|relapsed?|recur(red|rence)?"
    r"|progress(ed|ion)|metasta(sis|ses)|mets|mace"
)
# By convention, 1 is the event in a column with such a name.
_STATUS_WORD = re.compile(r"status|outcome|delta|fustat")
_ENDPOINT = re.compile(r"os|pfs|dfs|rfs|efs|dss|css|dmfs|drfs|mfs|pfi|dfi|ttp|bcr")
# These words cannot invert the meaning of another.
_NEUTRAL_WORD = re.compile(
    r"\d+|[dmy]|e|is|has|had|any|all|cause|overall|observed|occurred|ind|indicator|flag|code|bin|binary|yn"
    r"|of|or|by|at|in|due|to|first|patient|cancer|tumou?r|disease|specific|related|distant|local|regional"
    r"|biochemical|clinical|cv|cvd|cardiac|cardiovascular|heart|kidney|graft|treatment|hospital|icu|"
    + "|".join(_UNIT_PATTERNS.values())
)
# With one of these in its name, 1 may mark the patients who had no event.
_INVERTING_WORD = re.compile(
    r"no|non|not|never|without|wo|absent|absence|neg(ative)?|ok|well|good|ned|c|cr|success(ful)?"
    r"|\w*(surv|alive|living|cens|cnsr|free|remission|cure|respon[ds]|stable|healthy|recover|ongoing|lost)\w*"
    r"|(no|non)(relapse|recur|progress|event|death|metast)\w*|lives?|life|viv[aoe]\w*"
)
_SURVIVAL_EVENT = re.compile(r"(\w+ free )?surv(ival)? event$")
_NUMBER_WORD = re.compile(r"\d+|one|two|three|five|ten")


def _split_words(name: Any) -> list[str]:
    """Return the words of a name in snake case, camel case or with dots, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", " ", str(name))
    return re.findall(r"\d+|[^\W\d_]+", spaced.casefold())


def _is_known_word(word: str) -> bool:
    """Return whether `word` names an event, a status or an endpoint."""
    return any(pattern.fullmatch(word) for pattern in (_EVENT_WORD, _STATUS_WORD, _ENDPOINT))


def parse_time_unit(name: Any) -> str | None:
    """Return the one unit that a name such as "OS_MONTHS" states. "time_5_years" states a horizon instead."""
    words = _split_words(name)
    units = set()
    for previous_word, word in pairwise(["", *words]):
        if not _NUMBER_WORD.fullmatch(previous_word):
            units |= {unit for unit, pattern in _UNIT_PATTERNS.items() if re.fullmatch(pattern, word)}
    return units.pop() if len(units) == 1 else None


def get_evident_event_codes(name: Any) -> set[str]:
    """Return the codes that are evidently the event in a column of this name.

    "Yes" needs a name that consists of known words. 1 is the event by convention, unless the name may mean
    the opposite.
    """
    words = _SURVIVAL_EVENT.sub("event", " ".join(_split_words(name))).split()
    meaningful = [word for word in words if not _NEUTRAL_WORD.fullmatch(word)]
    if not meaningful or not all(map(_is_known_word, meaningful)):
        may_be_inverted = any(map(_INVERTING_WORD.fullmatch, words))
        return set() if may_be_inverted else {"1", "true"}
    # R's Surv takes 1/2 for censored/event. For a question such as "dead", 1/2 is as often yes/no.
    if meaningful in (["event"], ["status"], ["outcome"], ["event", "status"]):
        return {"1", "2", "true", "yes"}
    if any(map(_EVENT_WORD.fullmatch, meaningful)):
        return {"1", "true", "yes"}
    if any(map(_NUMBER_WORD.fullmatch, words)):  # "OS_5y" may mark those who survived five years.
        return set()
    if any(map(_ENDPOINT.fullmatch, meaningful)):  # "PFS: yes" may mean free of progression.
        return {"1", "2", "true"}
    return {"1", "true", "yes"}
