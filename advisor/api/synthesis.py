"""`advisor.synthesize`."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from advisor.api.arguments import PathLike, setup_from
from advisor.domain.errors import AdvisorError
from advisor.domain.settings_file import checked, read_table
from advisor.feeds.table_frame import frame_of_batches
from advisor.results.files import check_name, check_outputs, write_json
from advisor.synthetic.faults import RECEPTIONS, Reception
from advisor.synthetic.scenarios.scenario import MAX_FLIGHTS, Scenario

if TYPE_CHECKING:
    import pandas as pd

_DEFAULT_FLIGHTS = 100
# The same as for the command's --seed.
_MAX_SEED = 2**32


def synthesize(
    flights: int | None = None,
    *,
    seed: int = 0,
    scenario: PathLike | Mapping[str, Any] | None = None,
    runway: str | int | Sequence[str] | None = None,
    reception: Reception | None = None,
    independent: bool = False,
    truth: PathLike | None = None,
    airport: PathLike | None = None,
    model: PathLike | None = None,
    device: str | None = None,
    config: PathLike | None = None,
) -> "pd.DataFrame":
    """Generates traffic with FACT, and gives it as a table like that of `read_tracks`, with a row a second.

    The flights are those that `advisor synth` makes from the same seed, and each row's source is `synthetic`.

    Args:
        flights: How many flights of the recorded mix to make, at 30 an hour. The default is 100.
        seed: The same seed gives the same traffic on the same machine.
        scenario: What to fly in place of `flights`, as a scenario's TOML file or a dict with the same keys.
        runway: The runway end that all flights use, such as "26", or a list of several.
        reception: "clean", "typical" or "poor". The default is the scenario's faults, or none.
        independent: No flight gives way to another.
        truth: A JSON file to write each movement and each encounter to.
        airport: An ICAO code or an airport's TOML file.
        model: A folder of FACT's weights from `advisor train --fact`, which the command calls --generator.
        device: "auto", "cpu" or "cuda".
        config: A settings file, which the other arguments override.
    """
    _check_whole_number("seed", seed, least=0, most=_MAX_SEED)
    if reception is not None and reception not in RECEPTIONS:
        raise AdvisorError(f"reception: {reception!r} is not one of {', '.join(RECEPTIONS)}")
    ends = [runway] if isinstance(runway, str | int) else runway or []
    wanted = _scenario_of(flights, scenario).overridden(
        runway=",".join(map(str, ends)), reception=reception, independent=independent
    )
    truth_file = None if truth is None else Path(truth).expanduser()
    check_name(truth_file, ".json")
    check_outputs([], truth_file)
    setup = setup_from(airport=airport, device=device, config=config)

    # Imported here because torch takes seconds to load.
    from advisor.synthetic.fact.generator import load_generator
    from advisor.synthetic.scenarios.flying import fly_scenario
    from advisor.synthetic.truth import truth_of

    generator = load_generator(setup, None if model is None else Path(model).expanduser())
    flown = fly_scenario(wanted, generator, setup.airport, seed)
    if truth_file:
        write_json(truth_file, truth_of(flown, setup.config.alerts))
    return frame_of_batches(flown.traffic.fixes().batches(), source="synthetic")


def _scenario_of(flights: int | None, scenario: PathLike | Mapping[str, Any] | None) -> Scenario:
    if scenario is None:
        count = _DEFAULT_FLIGHTS if flights is None else flights
        _check_whole_number("flights", count, least=1, most=MAX_FLIGHTS)
        return Scenario.of_usual_mix(count)
    if flights is not None:
        raise AdvisorError("give either flights or a scenario")
    if isinstance(scenario, Mapping):
        return checked(dict(scenario), Scenario, "scenario")
    return read_table(Path(scenario).expanduser(), Scenario)


def _check_whole_number(name: str, value: object, *, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise AdvisorError(f"{name}: give a whole number from {least} to {most:,}, not {value!r}")
