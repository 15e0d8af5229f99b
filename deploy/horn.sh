#!/bin/bash
# Drives a light, a horn and a fault lamp on a Raspberry Pi's pins from the advisor's level. See docs/horn.md.
#   horn.sh ICAO [mosquitto_sub's options, such as -h HOST]
set -u
LIGHT_PIN=17 HORN_PIN=27 FAULT_PIN=22
# The level comes each second. After this long without one, the advisor or the broker is gone.
SILENCE_S=5

set_pins() {
    pinctrl set $LIGHT_PIN op "$1"
    pinctrl set $HORN_PIN op "$2"
    pinctrl set $FAULT_PIN op "$3"
}

show() {
    case "$1" in
    warning) set_pins dh dh dl ;;
    caution) set_pins dh dl dl ;;
    none | advisory) set_pins dl dl dl ;;
    *) set_pins dl dl dh ;;
    esac
}

# Whatever ends this script, the horn must not stay on.
trap 'show unknown; kill ${subscriber:-} 2>/dev/null' EXIT
show unknown
exec {levels}< <(exec mosquitto_sub -t "advisor/${1:?Give the code of the airport.}/level" "${@:2}")
subscriber=$!
while true; do
    if read -r -t $SILENCE_S -u "$levels" level; then
        show "$level"
    elif [ $? -gt 128 ]; then
        show unknown
    else
        # The subscriber has given up, and the service manager starts this again.
        exit 1
    fi
done
