"""Made-up flights for tests."""

from collections import Counter
from dataclasses import replace

import numpy as np

from advisor.domain.airport import KBTP
from advisor.domain.forecast import Forecast
from advisor.domain.messages import Report, Tick
from advisor.engine import Engine
from advisor.feeds.ticks import into_ticks
from advisor.forecast.kinematic import KinematicForecaster
from advisor.surveillance.tracker import Tracker
from advisor.synthetic.scripts import through

T0 = 1_700_000_000
NOTHING_SEEN = Engine(KBTP, KinematicForecaster()).step(Tick(T0))


class Wrong(KinematicForecaster):
    """Never expects a conflict."""

    def forecast(self, scene):
        return [
            Forecast(f.id, "wrong", f.probabilities, f.paths_m + 9000 * i)
            for i, f in enumerate(super().forecast(scene))
        ]


def report(second, position, id="a00001", **fields):
    lat, lon = KBTP.to_lat_lon(np.array(position, float)).tolist()
    return Report(T0 + second, id, lat, lon, position[2] if len(position) == 3 else None, **fields)


def straight(start, velocity, seconds, id="a00001", **fields):
    """`start` is the position at second 0. With two coordinates there is no pressure altitude."""
    return [report(s, (np.array(start) + s * np.array(velocity)).tolist(), id, **fields) for s in seconds]


def shifted(reports, seconds):
    return [replace(report, time_s=report.time_s + seconds) for report in reports]


def merged(*flights):
    return sorted((r for flight in flights for r in flight), key=lambda r: r.time_s)


def flown(position_at, seconds, id="a00001", **fields):
    return [report(s, np.array(position_at(s), float).tolist(), id, **fields) for s in seconds]


def raised(messages, forecaster=None, kinds=("airborne", "intent", "runway")):
    return [a for a in alert_changes(messages, forecaster) if a.state == "raised" and a.kind in kinds]


def head_on(seconds=range(70), alt_b=700.0):
    """They close at 100 m/s, meet at second 50, and are within 1,500 ft from second 45.4."""
    return merged(
        straight((-2000, 2500, 700), (50, 0, 0), seconds, "a00001", callsign="N1"),
        straight((3000, 2520, alt_b), (-50, 0, 0), seconds, "a00002", callsign="N2"),
    )


def passing(seconds=range(70)):
    """Like `head_on`, but 350 m apart: a conflict, and no collision."""
    return merged(
        straight((-2000, 2500, 700), (50, 0, 0), seconds, "a00001", callsign="N1"),
        straight((3000, 2850, 700), (-50, 0, 0), seconds, "a00002", callsign="N2"),
    )


def squawking(codes, id="a00001", **fields):
    """It flies straight, and states one of the codes each second."""
    return [
        report(second, (-3000 + 40 * second, 2000, 700), id, squawk=code, **fields)
        for second, code in enumerate(codes)
    ]


def steps_of(messages, forecaster=None):
    engine = Engine(KBTP, forecaster or KinematicForecaster())
    return [engine.step(tick) for tick in into_ticks(messages)]


def alert_changes(messages, forecaster=None):
    return [alert for step in steps_of(messages, forecaster) for alert in step.alert_changes]


def scenes(reports, drops=None):
    """By second."""
    tracker = Tracker(KBTP, Counter() if drops is None else drops)
    return {tick.time_s - T0: tracker.step(tick.time_s, tick.messages) for tick in into_ticks(reports)}


def write_tracks(path, reports):
    rows = (
        f"{r.time_s},{r.id},{r.lat},{r.lon},{r.pressure_alt_m / 0.3048},{r.callsign or ''}\n" for r in reports
    )
    path.write_text("time,id,lat,lon,alt_ft,callsign\n" + "".join(rows))
    return path


def moved(reports, airport, side=1):
    """The same traffic at another airport: mirrored, if `side` is -1."""
    places_m = KBTP.to_frame([r.lat for r in reports], [r.lon for r in reports]) * (1, side)
    rise_m = airport.elevation_m - KBTP.elevation_m
    return [
        replace(r, lat=lat, lon=lon, pressure_alt_m=r.pressure_alt_m and r.pressure_alt_m + rise_m)
        for r, (lat, lon) in zip(reports, airport.to_lat_lon(places_m).tolist(), strict=True)
    ]


def along(waypoints, id="a00001", start_s=0, change=lambda path_m: path_m, **fields):
    """Waypoints are x from the middle of runway 08, y, height and speed."""
    path_m = change(through(waypoints)) + np.r_[KBTP.centre_m, KBTP.elevation_m]
    return [report(start_s + second, place, id, **fields) for second, place in enumerate(path_m.tolist())]


TAKE_OFF = [(-700, 0, 0, 5), (-600, 0, 0, 10), (-100, 0, 0, 30)]
LAP = [(2300, 0, 220, 37), (2300, 1400, 300, 42), (-2600, 1400, 240, 40), (-2600, 0, 140, 35)]
TOUCH, STOP = (
    [(-550, 0, 0, 30), (50, 0, 0, 28)],
    [(-550, 0, 0, 30), (-100, 0, 0, 8), (0, 0, 0, 3), (60, 0, 0, 3)],
)


def circuits(laps, change=lambda path_m: path_m, **fields):
    return along([*TAKE_OFF, *(LAP + TOUCH) * (laps - 1), *LAP, *STOP], change=change, **fields)
