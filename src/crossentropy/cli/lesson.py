"""`crossentropy lesson`: worked examples, from entropy to backpropagation."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crossentropy.cli.options import Bits, Json, Report
from crossentropy.cli.output import say, show_json, show_table
from crossentropy.cli.pages import save_page
from crossentropy.core.errors import InputError

if TYPE_CHECKING:
    from crossentropy.reports.document import Document

_LISTS = ("counts", "forecasts", "labels")


def _number(lessons: str, what: str, least: float | None = None, most: float | None = None) -> Any:
    return Option(metavar="N", min=least, max=most, help=f"{lessons}: {what}")


def _list(lessons: str, what: str) -> Any:
    return Option(metavar="A,B,...", help=f"{lessons}: {what}")


def lesson(
    name: Annotated[str | None, Argument(metavar="NAME", help="Without a name, list the lessons.")] = None,
    every: Annotated[bool, Option("--all", help="Take the whole course.")] = False,
    counts: Annotated[str | None, _list("entropy", "how often each outcome came.")] = None,
    forecasts: Annotated[str | None, _list("weather", "two chances of sunshine, such as 0.8,0.5.")] = None,
    truth: Annotated[float | None, _number("weather", "the true chance of sunshine.", 0, 1)] = None,
    flip: Annotated[float | None, _number("channel", "the share of symbols flipped.", 0, 1)] = None,
    erasure: Annotated[float | None, _number("channel", "the share of symbols erased.", 0, 1)] = None,
    width: Annotated[float | None, _number("differential", "the width of the uniform.")] = None,
    correlation: Annotated[float | None, _number("differential", "the pair's correlation.")] = None,
    logit: Annotated[float | None, _number("saturation", "the unit's weighted sum.")] = None,
    labels: Annotated[str | None, _list("backprop, logistic, xor", "a 0 or 1 for each row.")] = None,
    rate: Annotated[
        float | None, _number("saturation, backprop, logistic, xor", "the learning rate.", 0)
    ] = None,
    epochs: Annotated[
        int | None, _number("saturation, logistic, xor", "passes over the rows.", 1, 10**6)
    ] = None,
    starts: Annotated[int | None, _number("xor", "how many random starts.", 1, 10**4)] = None,
    seed: Annotated[int | None, _number("Lessons that draw at random", "the seed.", 0)] = None,
    bits: Bits = False,
    json: Json = False,
    report: Report = None,
) -> None:
    """Learn the ideas, from entropy to backpropagation."""
    given = {"counts": counts, "forecasts": forecasts, "truth": truth, "flip": flip, "erasure": erasure}
    given |= {"width": width, "correlation": correlation, "logit": logit, "labels": labels}
    given |= {"rate": rate, "epochs": epochs, "starts": starts, "seed": seed}
    settings = {key: _parsed(key, value) for key, value in given.items() if value is not None}
    if name is None and not every:
        if settings or report:
            raise InputError("Name a lesson, or take them all with --all. `crossentropy lesson` lists them.")
        _show_list(json)
        return
    document = _document(name, every, bits, settings)
    if json:
        show_json(_record(document))
    else:
        _show(document)
    if report:
        save_page(document, report)
    elif not json:
        say("For the pictures and formulas, add: --report lesson.html")


def _parsed(key: str, value: Any) -> Any:
    try:
        return tuple(map(float, value.replace(",", " ").split())) if key in _LISTS else value
    except ValueError:
        raise InputError(f"--{key} takes numbers with commas between them, not {value!r}.") from None


def _document(name: str | None, every: bool, bits: bool, settings: dict[str, Any]) -> "Document":
    from crossentropy.lessons.course import course, settings_of, teach

    if name is None:
        if "labels" in settings:
            raise InputError("The lessons have different numbers of rows, so --labels needs one by name.")
        return course(bits=bits, **settings)
    if every:
        raise InputError("Give a lesson's name or --all, not both.")
    known = settings_of(name := name.lower())
    if others := [key for key in settings if key not in known]:
        takes = ", ".join(f"--{key}" for key in known) or "no settings"
        raise InputError(f"The lesson {name} has no --{others[0]}. It takes {takes}.")
    return teach(name, bits=bits, **settings)


def _show_list(json: bool) -> None:
    from crossentropy.lessons.course import LESSONS

    if json:
        show_json({"lessons": [{"name": name, "title": t, "summary": s} for name, (t, s) in LESSONS.items()]})
        return
    show_table(["lesson", "what it shows"], [(name, summary) for name, (_, summary) in LESSONS.items()])
    say()
    say("Take one with: crossentropy lesson NAME")
    say("The whole course, with pictures: crossentropy lesson --all --report course.html")


def _show(document: "Document") -> None:
    from crossentropy.reports.document import Heading, Table

    say(f"{document.kicker}. {document.title}", strong=True)
    say()
    for block in document.blocks:
        if isinstance(block, Table):
            show_table(block.headers, block.cells())
        elif isinstance(block, Heading):
            say(block.text, strong=True)
        elif isinstance(block, str):
            say(block)
        else:
            continue
        say()
    for chapter in document.chapters:
        _show(chapter)


def _record(document: "Document") -> dict[str, Any]:
    from crossentropy.reports.document import Table

    record = {"title": document.title, "summary": document.summary}
    if document.chapters:
        return record | {"lessons": [_record(chapter) for chapter in document.chapters]}
    tables = [
        {"columns": each.headers, "rows": each.rows} for each in document.blocks if isinstance(each, Table)
    ]
    return record | {"text": [each for each in document.blocks if isinstance(each, str)], "tables": tables}
