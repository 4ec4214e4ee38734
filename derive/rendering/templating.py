"""Jinja, with delimiters that no format uses. Templates get finished, escaped strings."""

from functools import lru_cache
from pathlib import Path

import jinja2

from derive.errors import InputError

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has the templates inside the package, and a checkout has them beside it.
FOLDER = (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"
_SUFFIXES = {"text": ".txt", "latex": ".tex", "markdown": ".md", "html": ".html"}


class Templates:
    def __init__(self, format: str, overrides: Path | None) -> None:
        self.suffix = _SUFFIXES[format]
        self.overrides = None if overrides is None else Path(overrides) / format
        self.environment = _environment(format, self.overrides)
        if overrides is not None and not any((Path(overrides) / f).is_dir() for f in _SUFFIXES):
            raise InputError(
                "A folder of templates must hold a folder named latex, markdown, html or text, "
                f"and {str(overrides)!r} has none. Move your files into one, as in "
                f"{format}/document{self.suffix}."
            )

    def fill(self, name: str, /, **variables: object) -> str:
        file = name + self.suffix
        try:
            return self.environment.get_template(file).render(variables).strip("\n")
        except Exception as error:  # a user's template can raise anything
            if self.overrides is None:
                raise
            where = getattr(error, "name", None) or file
            line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise InputError(
                f"The template {self.overrides / where}{line} cannot be used: "
                f"{str(error).rstrip('.')}. It must be UTF-8 and use << >> and <% %>; "
                f"its variables are {', '.join(variables) or 'none'}."
            ) from error


@lru_cache(maxsize=16)
def _environment(format: str, overrides: Path | None) -> jinja2.Environment:
    kind = jinja2.Environment
    if overrides is not None:
        from jinja2.sandbox import SandboxedEnvironment

        # Templates are passed around like problem files, and may not run Python.
        kind = SandboxedEnvironment
    folders = [folder for folder in (overrides, FOLDER / format) if folder is not None]
    return kind(
        loader=jinja2.FileSystemLoader(folders, encoding="utf-8-sig"),
        variable_start_string="<<",
        variable_end_string=">>",
        block_start_string="<%",
        block_end_string="%>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        optimized=False,
    )
