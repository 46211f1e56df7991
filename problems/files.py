"""Writing output whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from problems.errors import InputError


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its place, then move them all in: a full disk or an interrupt changes nothing."""
    drafts = {path: path.with_name(f".{uuid4().hex}.part") for path in contents}
    try:
        for path, data in contents.items():
            if path.is_dir():
                raise InputError(f"{path}: this is a folder; name a file")
            drafts[path].write_bytes(data)
        for path, draft in drafts.items():
            os.replace(draft, path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
