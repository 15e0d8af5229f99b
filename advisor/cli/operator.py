"""`advisor test-alert`, `advisor mute` and `advisor unmute`."""

from typing import Annotated

import typer

from advisor.cli import options
from advisor.cli.terminal import print_findings
from advisor.config import settle_config
from advisor.domain.alert import AlertLevel
from advisor.domain.errors import AdvisorError
from advisor.domain.settings_file import checked
from advisor.service.operator.alert_request import LONGEST_SECONDS, USUAL_SECONDS, AlertRequest
from advisor.service.operator.mutes import LONGEST_MINUTES, USUAL_MINUTES, MuteRequest, UnmuteRequest


def test_alert(
    level: Annotated[AlertLevel, typer.Option(case_sensitive=False)] = "warning",
    seconds: Annotated[
        int, typer.Option(min=1, max=LONGEST_SECONDS, help="How long it stays on.")
    ] = USUAL_SECONDS,
    airport: options.Airport = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Have the running daemon give a test alert: on its topics and horn, its scope, and every notice rule."""
    from advisor.service.operator.commands import try_the_chain

    config = settle_config(config_file, airport=airport)
    request = checked({"level": level, "seconds": seconds}, AlertRequest, origin="test-alert")
    typer.echo(f"Asking for a test {level} of {seconds} s.", err=True)
    print_findings(try_the_chain(config, request))


def mute(
    aircraft: Annotated[
        list[str], typer.Argument(metavar="NAME...", help="Registrations, callsigns or addresses.")
    ],
    minutes: Annotated[
        float, typer.Option(min=0, max=LONGEST_MINUTES, help="How long it lasts.")
    ] = USUAL_MINUTES,
    reason: Annotated[str, typer.Option(help="It is shown on the scope, and recorded.")] = "",
    airport: options.Airport = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Mute one aircraft with all others, or several with each other. The backstop still warns."""
    from advisor.service.operator import commands

    for name in aircraft[1:]:
        if name.isdecimal() and len(name) <= len(str(LONGEST_MINUTES)):
            raise typer.BadParameter(f"for a time give --minutes {name}, and for an aircraft N{name}")
    config = settle_config(config_file, airport=airport)
    request = checked(
        {"aircraft": aircraft, "minutes": minutes, "reason": reason}, MuteRequest, origin="mute"
    )
    typer.echo(f"Muted {commands.mute(config, request)['text']}, for {minutes:g} min.")


def unmute(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Names as they were muted.", show_default="all"),
    ] = None,
    airport: options.Airport = None,
    config_file: options.ConfigFile = None,
) -> None:
    """End mutes before their time."""
    from advisor.service.operator import commands

    config = settle_config(config_file, airport=airport)
    lifted = commands.unmute(config, checked({"names": names or []}, UnmuteRequest, origin="unmute"))
    if names and not lifted:
        raise AdvisorError("no such mute is on; a standing exception is ended in the configuration")
    typer.echo("\n".join(f"Unmuted {entry['text']}." for entry in lifted) or "No mute was on.")
