"""What rendering takes besides the document, and what it gives back."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from derive.errors import InputError

DIALECTS = ("github", "pandoc")
NARROWEST = 40
LABEL = re.compile(r"[A-Za-z0-9:._-]*")


@dataclass(frozen=True)
class Style:
    """`width` is in terminal columns. Figure files are named `asset_stem`-NAME."""

    dialect: str = "github"
    fragment: bool = False
    label_prefix: str = ""
    templates: Path | None = None
    width: int = 100
    asset_stem: str = "figure"

    def __post_init__(self) -> None:
        if self.dialect not in DIALECTS:
            raise InputError(f"The dialect must be github or pandoc, not {self.dialect!r}.")
        if not LABEL.fullmatch(self.label_prefix):
            raise InputError(
                "A label prefix may hold only A-Z, a-z, digits and the signs : . _ -, "
                f"not {self.label_prefix!r}. Try one such as 'ch2:'."
            )
        if self.templates is not None and not Path(self.templates).is_dir():
            raise InputError(
                f"Templates must be in a folder, and {str(self.templates)!r} is not one. "
                "Give the folder that holds latex/, markdown/, html/ or text/."
            )


@dataclass(frozen=True)
class Rendered:
    """`assets` are the files that belong beside the document, by name."""

    text: str
    assets: dict[str, bytes] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
