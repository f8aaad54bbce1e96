"""Command-line options made from a settings model."""

import argparse
from collections.abc import Container, Iterator
from typing import Any, Literal, get_args, get_origin

from dasknet.settings.base import Settings, option
from dasknet.sources.source import Source

_METAVARS = {Source: "FILE", int: "N", float: "X"}


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for inner in get_args(annotation):
        yield from _parts(inner)


def add_options(
    parser: argparse.ArgumentParser,
    model: type[Settings],
    title: str,
    optional: bool = False,
    skip: Container[str] = (),
) -> None:
    """Add one option for each field. Values stay text here: the model converts and checks them."""
    group = parser.add_argument_group(title)
    for name, field in sorted(model.model_fields.items(), key=lambda item: item[0] == "seed"):
        if name in skip:
            continue
        parts = list(_parts(field.annotation))
        described = (field.description or "").replace("%", "%%")
        if bool in parts:
            action = argparse.BooleanOptionalAction if field.default else "store_true"
            group.add_argument(option(name), action=action, default=None, help=described)
            continue
        if not field.is_required() and field.default not in (None, ()):
            described += f" Default: {field.default}."
        choices = [str(choice) for part in parts if get_origin(part) is Literal for choice in get_args(part)]
        metavar = "|".join(choices) or next((word for kind, word in _METAVARS.items() if kind in parts), name.upper())
        is_list = any(get_origin(part) is tuple for part in parts)
        several: dict[str, Any] = {"nargs": "+", "action": "extend"} if is_list else {}
        required = field.is_required() and not optional
        group.add_argument(option(name), metavar=metavar, required=required, help=described, **several)


def add_study(parser: argparse.ArgumentParser) -> None:
    """An existing study, by position or as the `--out` that made it. Either way its value is called `out`."""
    either = parser.add_mutually_exclusive_group(required=True)
    where = "Folder of the study, local or s3://."
    either.add_argument("out", metavar="OUT", nargs="?", default=argparse.SUPPRESS, help=where)
    either.add_argument("--out", help="The same, as the analyses take it.")
