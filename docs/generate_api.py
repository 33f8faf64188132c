"""Writes api.md, beside this file, from the docstrings."""

import inspect
import re
import warnings
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from pdoc.doc import Class, Doc, Function, Module
from pdoc.docstrings import convert

INTRODUCTION = """# API reference

`make docs` generates this page from the docstrings. The [glossary](glossary.md) defines the terms.
"""
NAMES_BY_MODULE = {
    "mistakebound.api": (
        "play tournament solve verify audit compare batch_predictor Forecaster BadInput"
    ),
    "mistakebound.api.games": "GameResult",
    "mistakebound.api.tournaments": "TournamentResult",
    "mistakebound.api.solutions": "Solution",
    "mistakebound.api.audits": "AuditResult",
    "mistakebound.api.comparisons": "Comparison",
    "mistakebound.api.computability": "programs predict refute",
    "mistakebound.bots": "Learner Adversary Aggregator ByLosses Game",
    "mistakebound.classes": "load_class HypothesisClass ListedClass VersionSpace Tally",
    "mistakebound.losses": "Loss",
}


def format_signature(doc: Doc) -> str:
    """Returns the name of `doc`, with its parameters and their defaults if it is a function."""
    if not isinstance(doc, Function):
        return doc.name
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(doc.obj).parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return doc.name + re.sub(r"<function .*? at \w+>", "...", str(inspect.Signature(parameters)))


def format_docstring(doc: Doc) -> str:
    """Returns the docstring of `doc` as Markdown."""
    text = convert(doc.docstring, "google", None)
    text = re.sub(r"(?m)^###### (\w+):$", r"\1:\n", text).replace("\n - **", "\n- **")
    return re.sub(r"\*\*(\S+?):\*\* +", r"`\1`: ", re.sub(r"\n{3,}", "\n\n", text)).strip()


def format_object(value: object, listed_names: set[str]) -> Iterator[str]:
    """Yields the section for `value`. Members inherited from `listed_names` are not repeated."""
    doc = Module.from_name(value.__module__).get(value.__qualname__)
    yield f"### {doc.name}\n"
    if isinstance(doc, Function):
        yield f"`{format_signature(doc)}`\n"
    yield format_docstring(doc) + "\n"
    if isinstance(doc, Class):
        members = [
            member
            for name, member in doc.members.items()
            if not name.startswith("_")
            and member.docstring
            and member.taken_from[0].startswith("mistakebound")
            and member.taken_from[1].partition(".")[0] not in listed_names - {doc.name}
        ]
        if members:
            yield "| Member | Description |\n|---|---|"
            for member in sorted(members, key=lambda member: member.name):
                description = " ".join(format_docstring(member).split()).replace("|", "\\|")
                yield f"| `{format_signature(member)}` | {description} |"
            yield ""


def render_page() -> str:
    """Returns the text of api.md."""
    listed_names = {name for names in NAMES_BY_MODULE.values() for name in names.split()}
    lines = [INTRODUCTION]
    warnings.filterwarnings("ignore", "Cannot determine where")  # About private attributes.
    for module_name, names in NAMES_BY_MODULE.items():
        lines.append(f"## {module_name}\n")
        for name in names.split():
            lines += format_object(getattr(import_module(module_name), name), listed_names)
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(render_page(), encoding="utf-8")
