"""Writing files whole or not at all."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from derive.errors import InputError


@dataclass(frozen=True)
class Output:
    """What a job hands over: standard output, files, and anything for standard error."""

    text: str = ""
    files: Mapping[Path, bytes] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    error: str = ""
    exit_code: int = 0


def write_files(files: Mapping[Path, bytes]) -> None:
    """No file is replaced until all have been written beside their places."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            if path.is_char_device() or path.is_fifo():
                path.write_bytes(content)
                continue
            place = path.resolve()
            if place.is_dir():
                raise IsADirectoryError(0, "it is a folder")
            place.parent.mkdir(parents=True, exist_ok=True)
            drafts[place] = place.with_name(f".{place.name}.{os.getpid()}.part")
            drafts[place].write_bytes(content)
            if place.exists():
                shutil.copymode(place, drafts[place])
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"The output must be a file that can be written, but {path} is not: "
            f"{error.strerror}. Choose another place with -o."
        ) from None
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()
