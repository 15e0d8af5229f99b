#!/bin/sh
# Installs what the tests start on loopback, where apt can do so without a password.
set -eu
PATH="$PATH:/usr/sbin"
missing=""
for program in mosquitto dump1090-mutability chromium caddy; do
    command -v $program >/dev/null || missing="$missing $program"
done
command -v mosquitto_sub >/dev/null || missing="$missing mosquitto-clients"
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
if [ -z "$missing" ]; then exit 0; fi
if [ "$(id -u)" = 0 ]; then as_root=""; else as_root="sudo -n"; fi
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
# Debian starts Caddy on port 80 of every address. The tests start their own, on loopback.
case "$missing" in *caddy*) $as_root systemctl disable --now caddy 2>/dev/null || true ;; esac
