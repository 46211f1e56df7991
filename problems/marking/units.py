"""Units after numbers, as in `89.6 bpm`. A problem has none of its own, so they are set aside, never converted."""

from __future__ import annotations

import re
from collections.abc import Collection

from problems.marking.reading import Answer
from problems.read.expression_tokens import without_layout

# The quantities that are measured as a feature or a loss is. A probability has no unit.
MEASURED = frozenset(
    {"thresholds", "regions", "boundary", "means", "covariances", "boundary_centre", "boundary_axes", "distances"}
    | {"risk", "conditional_risks"}
)

_PREFIXED = r"[kcdmµμn]?(?:m|g|s|V|A|W|Hz|Pa|[lL]|mol|Ω)"
_WORDS = (
    r"bpm|beats|mmHg|dB|[GM]Hz|°\s?[CF]?|K|ft|lbs?|oz|h|hrs?|min|sec|ppm|px|€|£|euros?|dollars?|units?|degrees?|inch(?:es)?|feet"
    r"|(?:second|minute|hour|day|week|month|year|pixel|pound|volt|count)s?|(?:kilo|centi|milli)?(?:met(?:re|er)|gram)s?"
)
_ONE = rf"(?:{_WORDS}|{_PREFIXED})"
_UNIT = re.compile(
    rf"(?<=[\d)\]])(?:\s+|(?=[^\W\d]{{2}}|°|€|£))({_ONE})(?:²|\^2)?(?:(?:\s*/\s*|\s+per\s+){_ONE})?"
    r"(?=\s*(?:$|[;,<>≤≥)\]]|\.(?!\d)|\\[lg]e|and\b|or\b))"
)


def without_units(answer: Answer, names: Collection[str], found: list[str]) -> Answer:
    """Each unit that is not among `names` is blanked, and added to `found`."""
    if isinstance(answer, dict):
        return {key: without_units(each, names, found) for key, each in answer.items()}
    if isinstance(answer, tuple):
        return tuple(without_units(each, names, found) for each in answer)

    def blank(unit: re.Match[str]) -> str:
        if unit[1] in names:
            return unit[0]
        found.append(unit[0].strip())
        return " " * len(unit[0])

    return _UNIT.sub(blank, without_layout(answer))
