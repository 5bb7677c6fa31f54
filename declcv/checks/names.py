"""What a column's name suggests. A name only ever adds to evidence from the values."""

import re
from typing import Literal

_ID = r"id|ids|uuid|guid|uid|identifier|[a-z]id"
_TAIL = re.compile(rf"{_ID}|no|nr|num|number|code|key|name")
_SUBJECT = re.compile(
    "subj(ect)?|patient|person|participant|individual|respondent|customer|client|user|account|member|student"
    "|child|employee|player|speaker|author|writer|donor|animal|household|family|mother|litter|device|session"
)
_CATEGORY = re.compile(
    r"(home|birth|sub|work)?(county|neighbou?rhood|region|district|city|town|state|country|province|zip|post(al)?|borough|area"
    r"|zone|period|wave|quarter|season|year|month|week|day|hour|date|time|count|category|type|class|brand|product|occupation|industry"
    r"|department|location|model|make|dayofweek|weekday)(s|code)?|counties|age|yr|fips|n|num"
)


def meaning(name: str) -> Literal["subject", "id", "category"] | None:
    """`patient_id` names a subject, `ticketID` some id, and `county_id` or `patient_age` a category."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if not words:
        return None
    is_id = any(re.fullmatch(_ID, word) and word not in ("bid", "aid", "kid", "mid") for word in words)
    stem = words[-2] if len(words) > 1 and _TAIL.fullmatch(words[-1]) else words[-1]
    if words[0] in ("n", "num", "number", "total") or _CATEGORY.fullmatch(stem.removesuffix("id")):
        return "category"
    if _SUBJECT.fullmatch(stem.removesuffix("id")) or words == ["id"]:
        return "subject"
    return "id" if is_id and (words[0] == "id" or _TAIL.fullmatch(words[-1])) else None
