"""The `--report` option's last step. It comes after all other output, so that a failed page loses nothing."""

from pathlib import Path
from typing import TYPE_CHECKING

from crossentropy.cli.status import tell
from crossentropy.core.progress import report

if TYPE_CHECKING:
    from crossentropy.reports.document import Document


def save_page(document: "Document", path: Path) -> None:
    """Draw and write the page, and say so on standard error."""
    from crossentropy.reports.page import write_page

    report("Drawing the page", None)
    write_page(document, path)
    tell("Page", f"Saved to {path}. Open it in a browser.")
