"""Flags that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from corefkit.backends.options import describe_options
from corefkit.backends.protocol import DEVICES
from corefkit.backends.registry import backends
from corefkit.formats import FORMATS, READER_KEYS, WRITTEN, ReadOptions
from corefkit.given import LAYERS


def reading(command: Callable[..., Any]) -> Callable[..., Any]:
    """The flags for reading documents, passed on as one argument, `reading`."""

    @click.option(
        "--from", "format", metavar="FORMAT",
        help=f"The input's format, if its content misleads: {', '.join(FORMATS)}.",
    )  # fmt: skip
    @click.option("--language", metavar="CODE", help="The input's language, such as en or fr.")
    @click.option(
        "--reader", multiple=True, callback=pairs, metavar="KEY=VALUE",
        help=f"A brat, Glozz, MMAX2 or MAS-XML project's names: {', '.join(READER_KEYS)}.",
    )  # fmt: skip
    @click.option("--skip-invalid", is_flag=True, help="Leave out broken documents, and say so.")
    @wraps(command)
    def gathered(
        format: str | None,
        language: str | None,
        reader: dict[str, str],
        skip_invalid: bool,
        **others: Any,
    ) -> Any:
        return command(reading=ReadOptions(format, language, reader, skip_invalid), **others)

    return gathered


def pairs(_: click.Context, __: click.Parameter, items: tuple[str, ...]) -> dict[str, str]:
    for item in items:
        if "=" not in item:
            raise click.BadParameter(f'"{item}" is not KEY=VALUE.')
    return {key.strip(): value for key, _, value in (item.partition("=") for item in items)}


class ListingOptions(click.Command):
    """A command whose help ends with each back-end's options."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for backend in backends().values():
            with formatter.section(f"--set for {backend.name}"):
                formatter.write_dl(describe_options(backend.options_class) or [("(none)", "")])


given = click.option(
    "--given", default="text", show_default=True, metavar="LIST",
    help=f"Gold layers that models may see, separated by commas: {', '.join(LAYERS)}.",
)  # fmt: skip
options = click.option(
    "--set", "options", multiple=True, callback=pairs, metavar="KEY=VALUE",
    help="A back-end's option. Repeat for several.",
)  # fmt: skip
device = click.option(
    "--device", type=click.Choice(DEVICES), default="auto", show_default=True,
    help="Where the ranker runs.",
)  # fmt: skip
to = click.option(
    "--to",
    metavar="FORMAT",
    help=f"The output's format, if its name does not say: {', '.join(WRITTEN)}.",
)
force = click.option("--force", is_flag=True, help="Overwrite what is there.")
