"""What the commands share: options made from settings, inputs and output."""

import dataclasses
import functools
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeVar, cast

import click

from .._extras import require
from .._files import PathLike, check_output
from .._settings import Settings
from ..embeddings import Embeddings
from ..model import GloveModel
from ..store import Saved, load

F = TypeVar("F", bound=Callable[..., Any])
K = TypeVar("K", bound=Saved)
_LISTS = "alphaembed.lists"


class ListOption(click.Option):
    """An option whose type may read a list from a file. The file's name is kept, so no output replaces it."""

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        parsed = super().type_cast_value(ctx, value)
        if isinstance(parsed, list) and isinstance(value, str):
            ctx.meta.setdefault(_LISTS, []).append((self.opts[-1], value))
        return parsed


def settings_options(
    *classes: type[Settings], skip: Collection[str] = (), defaults: Mapping[str, str] | None = None
) -> Callable[[F], F]:
    """Gives a command one option per setting, under its Python name. A later class's setting wins.

    `defaults` describes the defaults that the command's function overrides.
    """
    fields = {field.name: field for settings in classes for field in dataclasses.fields(settings)}

    def decorate(command: F) -> F:
        for field in reversed([field for field in fields.values() if field.name not in skip]):
            name = field.name.replace("_", "-")
            shown = (defaults or {}).get(field.name, True)
            shared = {"default": field.default, "help": field.metadata["help"], "show_default": shown}
            if isinstance(field.default, bool) or field.metadata["parse"] is bool:
                command = click.option(f"--{name}/--no-{name}", **shared)(command)
            else:
                parse = field.metadata["parse"]
                metavar = None if parse in (int, float, str) else "VALUE"
                option = click.option(f"--{name}", cls=ListOption, type=parse, metavar=metavar, **shared)
                command = option(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user typed, so that the Python API supplies the defaults of the rest."""
    source = click.get_current_context().get_parameter_source
    return {
        name: value for name, value in options.items() if source(name) != click.core.ParameterSource.DEFAULT
    }


def run_options(command: F) -> F:
    progress = click.option(
        "--progress/--no-progress", default=None, help="Show bars and a summary.  [default: on a terminal]"
    )
    return click.option("--threads", type=int, help="Threads to use.  [default: all CPUs]")(progress(command))


def scratch_option(command: F) -> F:
    help = "For what doesn't fit in memory, or what a cluster shares.  [default: the temporary folder]"
    return click.option("--scratch", metavar="FOLDER", help=help)(command)


def memory_options(command: F) -> F:
    help = "A budget such as 2GB; the rest goes to disk.  [default: 60% of free]"
    return click.option("--memory", metavar="SIZE", help=help)(scratch_option(command))


def scheduler_option(command: F) -> F:
    """Gives a command `client`, which is closed when the command ends."""

    def connect(context: click.Context, _parameter: click.Parameter, address: str | None) -> Any:
        if address is None:
            return None
        if not address.strip():  # Dask would start a cluster of its own
            raise click.BadParameter("give the scheduler's address, such as tcp://host:8786")
        return context.with_resource(require("distributed", "cluster").Client(address, set_as_default=False))

    help = "Run on the Dask cluster at this address. Its workers must all see --scratch."
    return click.option("--scheduler", "client", metavar="ADDRESS", callback=connect, help=help)(command)


def output_option(help: str, *names: str, required: bool = True) -> Callable[[F], F]:
    """An option that names a file to write, `-o` by default. It is checked before the work starts."""
    names = names or ("-o", "--output")
    key = names[-1].removeprefix("--").replace("-", "_")

    def decorate(command: F) -> F:
        @functools.wraps(command)
        def checked(**options: Any) -> Any:
            if options[key] == "-":
                raise click.UsageError(f"{names[-1]} must be a file, not standard output")
            if options[key] is not None:
                check_output(options[key], names[-1], _named_files(options[key]))
            return command(**options)

        return click.option(*names, required=required, metavar="FILE", help=help)(cast(F, checked))

    return decorate


def _named_files(output: str) -> Iterator[tuple[str, PathLike]]:
    """The command's inputs and outputs, but for `--init`, which its output may replace."""
    context = click.get_current_context()
    yield from context.meta.get(_LISTS, ())
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        names_a_file = isinstance(parameter, click.Argument) or parameter.metavar == "FILE"
        if parameter.name == "corpus":
            from ..pipeline import files_at_risk  # other commands start sooner without it

            yield from files_at_risk(context.params["corpus"], output)
        elif names_a_file and isinstance(value, str) and parameter.name != "init":
            yield parameter.opts[-1], value


def json_option(command: F) -> F:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")(command)


def print_json(result: Any) -> None:
    click.echo(json.dumps(result))


def load_as(kind: type[K], path: str) -> K:
    loaded = load(path, mmap=True)
    if not isinstance(loaded, kind):
        if (kind, type(loaded)) == (GloveModel, Embeddings):
            from ..interop import one_matrix_error

            raise one_matrix_error()
        maker = {"counts": "count", "model": "train", "embeddings": "fit or embed"}[kind.KIND]
        raise ValueError(f"{path} holds {loaded.KIND}, but this command needs the output of {maker}")
    return loaded
