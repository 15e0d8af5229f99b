#!/bin/sh
# Runs any of the advisor's commands as the service's user, with its settings and data. It is installed as
# /usr/local/bin/advisor.
set -eu
[ "$(id -u)" = 0 ] || exec sudo "$0" "$@"

# This is systemd's format, in which a value is not expanded as the shell would.
secrets=/etc/adsb-advisor/secrets.env
if [ -e $secrets ]; then
    while IFS= read -r line || [ -n "$line" ]; do
        case "$line" in
        [A-Z]*=\"*\" | [A-Z]*=\'*\') value=${line#*=?} && export "${line%%=*}=${value%?}" ;;
        [A-Z]*=*) export "${line?}" ;;
        esac
    done <$secrets
fi
export ADVISOR_CONFIG=/etc/adsb-advisor/advisor.toml
export ADVISOR_STORAGE_FOLDER="${ADVISOR_STORAGE_FOLDER:-/var/lib/adsb-advisor}"
export NUMBA_CACHE_DIR=/var/cache/adsb-advisor HOME=/var/cache/adsb-advisor
export PYTHONPYCACHEPREFIX=/var/cache/adsb-advisor/python
exec setpriv --reuid advisor --regid advisor --init-groups /opt/adsb-advisor/.venv/bin/advisor "$@"
