#!/bin/sh
# Installs what the tests start on loopback, where apt can do so without a password.
set -eu
PATH="$PATH:/usr/sbin"
missing=""
for program in mosquitto dump1090-mutability chromium; do
    command -v $program >/dev/null || missing="$missing $program"
done
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
if [ -z "$missing" ]; then exit 0; fi
if [ "$(id -u)" = 0 ]; then as_root=""; else as_root="sudo -n"; fi
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
