"""What the commands say on stderr: progress, warnings and errors."""

import warnings
from typing import Any

import click

_INTERRUPTED = 130  # The shell's status for a program ended by Ctrl-C.
_QUIET = "graphkernel.quiet"


class PlainSpokenGroup(click.Group):
    """Commands whose warnings and errors are one message each, with no traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # In order of use, not of the alphabet.

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:  # The reader, such as `head`, has seen enough. click ends quietly.
            raise
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            raise click.ClickException(message) from error
        except MemoryError as error:
            raise click.ClickException(f"There is not enough memory. {error}".strip()) from error
        except ValueError as error:
            raise click.ClickException(str(error)) from error


quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, quiet: context.meta.update({_QUIET: quiet}),
    help="Show no progress.",
)


def is_quiet() -> bool:
    return bool(click.get_current_context().meta.get(_QUIET))


def report(progress: str) -> None:
    """Tell the user what is happening, unless they asked for quiet."""
    if not is_quiet():
        click.echo(progress, err=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)
