"""The entry point: it finds the command, and shows any error as one line."""

import gc
import pkgutil
import sys
from collections.abc import Iterable
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from advisor.cli.terminal import set_up_logging
from advisor.domain.errors import AdvisorError

# In the order of `--help`. Only the one that is run is imported, which saves most of a short command's time.
COMMANDS = {
    "demo": "demo:demo",
    "run": "run:run",
    "replay": "replay:replay",
    "watch": "watch:watch",
    "doctor": "doctor:doctor",
    "test-alert": "operator:test_alert",
    "mute": "operator:mute",
    "unmute": "operator:unmute",
    "report": "report:report",
    "list": "listing:list_stored",
    "import": "debrief:import_",
    "export": "debrief:export",
    "serve": "debrief:serve",
    "backup": "backup:backup",
    "airport": "describe:airport",
    "schema": "describe:schema",
    "convert": "convert:convert",
    "synth": "synth:synth",
    "stress": "stress:stress",
    "train": "train:train",
    "ablate": "train:ablate",
    "evaluate": "evaluate:evaluate",
    "bench": "bench:bench",
}
# Python looks for cycles of garbage after each 700 new objects, which took a twentieth of a report's time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    # A traceback that showed local variables could show a password.
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(start)
    for name in names:
        app.command(name)(pkgutil.resolve_name(f"advisor.cli.{COMMANDS[name]}"))
    return app


def start(context: typer.Context, show_version: Annotated[bool, typer.Option("--version")] = False) -> None:
    """Predicted paths and conflict alerts from ADS-B. An uncertified advisory aid."""
    set_up_logging()
    if show_version or not context.invoked_subcommand:
        typer.echo(version("adsb-advisor") if show_version else context.get_help())
        raise typer.Exit


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    try:
        sys.exit(build_app(named or COMMANDS)(standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), status=2)
    except AdvisorError as error:
        _fail(str(error), template=error.template)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    finally:
        # Otherwise the interpreter spends half a second, as it exits, on PyTorch's and Numba's objects.
        gc.freeze()


def _fail(message: str, status: int = 1, template: str = "") -> NoReturn:
    one_line = "".join(character if character.isprintable() else " " for character in message)
    print("error:", one_line, file=sys.stderr)
    if template:
        print(f"\n{template}", end="", file=sys.stderr)
    sys.exit(status)
