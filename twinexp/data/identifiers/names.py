"""Classification of column names by whether they denote an identifier."""

import re
from enum import Enum, auto


class NameKind(Enum):
    """The role that a column name suggests."""

    SUBJECT = auto()  # identifies a source of several rows: patient_id, subject
    IDENTIFIER = auto()  # any other explicit id: uuid, store_id
    SERIAL = auto()  # an id if it has many values, and otherwise a feature: case_no, type_id
    ROW_NUMBER = auto()
    MEASUREMENT = auto()
    UNKNOWN = auto()


_SUBJECTS = (
    "patient|subject|subj|participant|person|individual|respondent|volunteer|donor|speaker|writer|user"
    "|customer|client|owner|animal|mouse"
)
# Alone, these words also name features, such as a `student` flag or a `family` size.
_SOURCES = f"{_SUBJECTS}|pat|pt|student|employee|member|household|family|account|player|author|cow|rat"
_RECORDS = (
    "case|sample|specimen|record|visit|encounter|admission|session|study|trial|order|transaction|invoice"
    "|ticket|image|scan|file|document|item|product|device|serial|passenger|loan|obs|observation|group|batch"
)
_NUMBER_SUFFIX = "(code |id )?(no|nr|nbr|num|number|code|key|#)"
# The first matching pattern applies.
_PATTERNS = {
    NameKind.SUBJECT: rf"(.* )?({_SOURCES}) ?(id|identifier|name|{_NUMBER_SUFFIX})|id ?({_SOURCES})"
    rf"|{_SUBJECTS}|id|pid|mrn|ssn|usubjid",
    NameKind.ROW_NUMBER: r"index|idx|row|row ?(id|number|num|no|names?)|(s|sl|sr)? ?no|nr|#|unnamed \d+",
    NameKind.SERIAL: rf"(.* )?({_RECORDS}) ?{_NUMBER_SUFFIX}|case|sample|specimen|record|encounter|serial"
    r"|(.* )?(type|category|class|status|level|gender|sex|source|disposition) id",
    NameKind.IDENTIFIER: rf"(.* )?(id|uid|uuid|guid|identifier|accession|barcode)( ?{_NUMBER_SUFFIX}| \d+)?"
    rf"|id .*|({_RECORDS})id",
    NameKind.MEASUREMENT: r"(.* )?(income|salary|wage|pay|price|cost|amount|balance|revenue|sale|profit|value"
    r"|budget|spend|debt|loan|credit|year|month|week|day|hour|minute|second|age|time|duration|count|total"
    r"|quantity|population|score|point|size|area|length|width|height|depth|weight|mass|volume|distance"
    r"|mileage|speed|rate|level|dose|pressure|temperature|intensity|frequency|energy|power|view|byte|step"
    r"|rank|platelet|calorie|elevation|altitude|sqft|km|kg|usd|eur)s?( .*)?|(n|num|number of) .*",
}


def classify_name(name: str) -> NameKind:
    words = _split_words(name)
    for kind, pattern in _PATTERNS.items():
        if re.fullmatch(pattern, words):
            return kind
    return NameKind.UNKNOWN


def is_subject_noun(name: str) -> bool:
    """Return whether the name is a bare noun such as `patient`, which can also name a yes/no feature."""
    return re.fullmatch(_SUBJECTS, _split_words(name)) is not None


def _split_words(name: str) -> str:
    """Convert camelCase, snake_case or punctuated text to lower-case words separated by spaces."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=Id$)", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))
