"""What the commands say: progress, warnings and errors on stderr, in text that any terminal can show."""

import io
import re
import sys
import warnings
from functools import cache
from typing import Any

import click

from graphkernel._runtime.errors import UsageError, reworded
from graphkernel._runtime.events import Event, Listener, Note, listening
from graphkernel._runtime.warning import Remark
from graphkernel._runtime.wording import printable_lines

_INTERRUPTED = 130  # The shell's status for a program ended by Ctrl-C.
_QUIET = "graphkernel.quiet"
_FLAGS = {
    "feature_columns": "feature-column",
    "ignore_columns": "ignore-column",
    "point_events": "point-event",
    "random_state": "seed",
}


class PlainSpokenGroup(click.Group):
    """Commands whose warnings and errors are one message each, with no traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # In order of use, not of the alphabet.

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected, it has a narrow code page on Windows.
            sys.stdout.reconfigure(
                encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace"
            )
        warn_once = cache(lambda text: click.echo(f"Warning: {with_flags(text)}", err=True))

        def show_warning(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
            if not (issubclass(category, Remark) and ctx.meta.get(_QUIET)):
                warn_once(str(message))

        try:
            with warnings.catch_warnings(), listening(event_printer()):
                warnings.showwarning = show_warning
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:  # The reader, such as `head`, has seen enough. click ends quietly.
            raise
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            raise click.ClickException(printable_lines(message)) from error
        except MemoryError as error:
            raise click.ClickException(f"There is not enough memory. {error}".strip()) from error
        except ValueError as error:
            kind = click.UsageError if isinstance(error, UsageError) else click.ClickException
            raise kind(with_flags(str(error))) from error


quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, quiet: context.meta.update({_QUIET: quiet}),
    help="Show no progress, and only the warnings that need action.",
)


def event_printer() -> Listener:
    """For the running command. Events come from any thread, where its context is out of reach."""
    settings = click.get_current_context().meta

    def print_event(event: Event) -> None:
        from graphkernel._runtime.terminal import show

        if not settings.get(_QUIET):
            show(Note(with_flags(event.text)) if isinstance(event, Note) else event)

    return print_event


def with_flags(message: str) -> str:
    """With the options that it names as they are typed here."""
    return printable_lines(reworded(message, _as_flag))


def flag_of(name: str) -> str:
    return "--" + _FLAGS.get(name, name.replace("_", "-"))


def _as_flag(name: str, value: str) -> str | None:
    flag = flag_of(name)
    if name == "holes":  # Only Python has it.
        return None
    if value in ("", "True", "False"):
        return f"--no-{flag[2:]}" if value == "False" else flag
    if value.startswith("{"):  # Weights.
        return f"{flag} " + re.sub("[{}' ]", "", value).replace(":", "=")
    bare = value.strip("'")
    return (
        f"{flag} {bare if bare.replace('-', '').replace('_', '').isalnum() or bare in ('.', ',') else value}"
    )
