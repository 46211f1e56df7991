"""Values as JSON allows them."""

import math
from typing import Any

import numpy as np


def for_json(value: Any) -> Any:
    """JSON has no NaN and no infinity: they travel as null and as words."""
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist() if value.dtype.kind != "f" or np.isfinite(value).all() else for_json(value.tolist())
    if isinstance(value, dict):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [for_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
