"""LaTeX to PDF, by whichever TeX engine is on PATH."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from derive import limits
from derive.errors import InputError
from derive.rendering.style import Rendered

_TEX = ("-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error")
ENGINES = {
    "pdflatex": _TEX,
    "xelatex": _TEX,
    "lualatex": _TEX,
    "tectonic": ("--untrusted", "--keep-logs"),
}
# "Labels may have changed" alone is no reason: nothing may refer to them.
_RERUN = re.compile(r"There were undefined references|Table widths have changed|No file \S+\.toc")
_MOST_RUNS = 4
_JOB = "document"


class PdfError(InputError):
    """There is no TeX engine, or it fails."""


def compile_pdf(rendered: Rendered) -> bytes:
    return typeset(rendered)[0]


def typeset(rendered: Rendered) -> tuple[bytes, str]:
    """The PDF, and the log of the last run."""
    engine = next((name for name in ENGINES if shutil.which(name)), None)
    if engine is None:
        raise PdfError(
            f"A PDF needs one of {', '.join(ENGINES)} on PATH, and none is there. "
            "Install TeX Live, MiKTeX or Tectonic, or write HTML, which needs no TeX."
        )
    if r"\begin{document}" not in rendered.text:
        raise PdfError("A PDF needs a whole document, not a fragment. Ask for one or the other.")
    with tempfile.TemporaryDirectory(prefix="derive-") as name:
        folder = Path(name)
        (folder / f"{_JOB}.tex").write_text(rendered.text, encoding="utf-8")
        for file, content in rendered.assets.items():
            (folder / file).write_bytes(content)
        for _ in range(_MOST_RUNS):
            log = _run(engine, folder)
            if engine == "tectonic" or not _RERUN.search(log):
                break
        if lost := re.search(r"Missing character: (.*)", log):
            raise PdfError(f"{engine} left out a character. {lost[1]} Remove it, or write HTML.")
        if not (folder / f"{_JOB}.pdf").is_file():
            raise PdfError(f"{engine} wrote no pages. Check that the template prints its body.")
        return (folder / f"{_JOB}.pdf").read_bytes(), log


def _run(engine: str, folder: Path) -> str:
    try:
        run = subprocess.run(
            [os.path.abspath(shutil.which(engine) or engine), *ENGINES[engine], f"{_JOB}.tex"],
            cwd=folder,
            env={**os.environ, "max_print_line": "1000"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PdfError(f"{engine} did not finish: {error}. Compile the .tex by hand.") from error
    file = folder / f"{_JOB}.log"
    log = (file.read_bytes() if file.is_file() else run.stderr).decode(errors="replace")
    if run.returncode:
        raise PdfError(f"{engine} failed: {_cause(log)}")
    return log


def _cause(log: str) -> str:
    if missing := re.search(r"File `(\S+)' not found", log):
        return (
            f"{missing[1]} is not installed. Add it to your TeX; on Debian and Ubuntu, "
            "install texlive-latex-recommended, texlive-latex-extra and lmodern."
        )
    found = re.findall(r"^(?:! |error: |l\.\d+ ).*", log, flags=re.MULTILINE)[:2]
    cause = " ".join(found or log.strip().splitlines()[-1:]).removeprefix("! ")
    return f"{cause or 'no reason given'}\nCompile the .tex by hand to see the whole log."
