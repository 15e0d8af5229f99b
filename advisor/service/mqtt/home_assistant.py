"""The messages by which Home Assistant finds the advisor's entities."""

from importlib.metadata import version
from typing import get_args

from advisor.domain.event import EventKind
from advisor.service.payloads.builder import HEALTH_LIFETIME_S
from advisor.service.payloads.wire import Publication, Wire

# Home Assistant publishes `online` here when it starts.
BIRTH_TOPIC = "homeassistant/status"

# These are Jinja templates, which Home Assistant applies to a payload. It keeps 255 characters of a state.
_URGENT_ALERTS = "value_json.active_alerts | rejectattr('kind', 'eq', 'intent') | list"
_IS_ALERT_ON = "{{ 'ON' if " + _URGENT_ALERTS + " else 'OFF' }}"
_ALERT_TEXT = "{{ (" + _URGENT_ALERTS + " | map(attribute='text') | join('; '))[:255] or 'none' }}"
_EVENT = "{{ dict(value_json, event_type=value_json.kind) | tojson }}"
_CAN_SEE = "{{ 'offline' if value_json.state in ('blind', 'stopped') else 'online' }}"


def discovery(wire: Wire) -> list[Publication]:
    """Gives one retained message for each entity."""
    is_running = {"topic": f"{wire.prefix}/status"}
    can_see = {"topic": f"{wire.prefix}/health", "value_template": _CAN_SEE}
    # While the advisor is blind, "no alert" and "no aircraft" would be false comfort.
    from_traffic = {"state_topic": f"{wire.prefix}/traffic", "availability": [is_running, can_see]}
    from_health = {"state_topic": f"{wire.prefix}/health", "availability": [is_running]}
    from_level = {"state_topic": f"{wire.prefix}/level", "availability": [is_running]}
    return [
        _entity(
            wire,
            "binary_sensor",
            key="alert",
            name="Alert",
            device_class="safety",
            value_template=_IS_ALERT_ON,
            **from_traffic,
        ),
        _entity(
            wire, "sensor", key="alert_text", name="Alert text", value_template=_ALERT_TEXT, **from_traffic
        ),
        _entity(
            wire,
            "sensor",
            key="aircraft",
            name="Aircraft",
            state_class="measurement",
            value_template="{{ value_json.aircraft | count }}",
            **from_traffic,
        ),
        _entity(
            wire,
            "sensor",
            key="runway",
            name="Runway in use",
            value_template="{{ value_json.runway_in_use }}",
            **from_traffic,
        ),
        _entity(
            wire,
            "sensor",
            key="health",
            name="Health",
            value_template="{{ value_json.state }}",
            **from_health,
        ),
        # Home Assistant itself takes the word `unknown` for a sensor that has no value.
        _entity(wire, "sensor", key="level", name="Level", **from_level),
        _entity(
            wire,
            "event",
            key="event",
            name="Event",
            state_topic=f"{wire.prefix}/events",
            event_types=list(get_args(EventKind)),
            value_template=_EVENT,
            availability=[is_running],
        ),
    ]


def _entity(wire: Wire, component: str, *, key: str, **settings: object) -> Publication:
    node = f"adsb_advisor_{wire.icao.lower()}"
    payload = {
        "unique_id": f"{node}_{key}",
        "device": {
            "identifiers": [node],
            "name": f"ADS-B advisor {wire.icao}",
            "sw_version": version("adsb-advisor"),
        },
        "availability_mode": "all",
        **settings,
    }
    # An event is no state, and so cannot grow old.
    if component != "event":
        payload["expire_after"] = HEALTH_LIFETIME_S
    return Publication(f"homeassistant/{component}/{node}/{key}/config", payload, qos=1, retain=True)
