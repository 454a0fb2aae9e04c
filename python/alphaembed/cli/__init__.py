"""The `alphaembed` command. Each subcommand is the `command` of the module with its name."""

import importlib
import io
import os
import sys
import warnings
from typing import Any, NoReturn

import click

from .. import __version__

COMMANDS = "demo fit count train embed similar analogy evaluate sweep experiment plot convert info".split()  # noqa: SIM905


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__)
def alphaembed() -> None:
    """Word and item embeddings: corpus → counts → GloVe → α-embeddings."""


def main(arguments: list[str] | None = None) -> None:
    """Runs a command. A user's mistake is one line on standard error, and a non-zero exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe has no α
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            alphaembed.main(arguments, "alphaembed", standalone_mode=False)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(error.exit_code)
        except click.ClickException as error:
            _fail(error.format_message(), error.exit_code)
        except click.Abort:
            _fail("interrupted", 130)
        except OSError as error:
            _fail(f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else str(error))
        except KeyError as error:
            _fail(str(error.args[0]))
        except (ValueError, ArithmeticError, MemoryError, ModuleNotFoundError) as error:
            _fail(str(error) or type(error).__name__)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"warning: {message}", err=True)


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo(f"error: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
