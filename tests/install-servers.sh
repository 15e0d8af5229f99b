#!/bin/sh
# Installs the two servers that the tests start on loopback, where apt can do so without a password.
set -eu
PATH="$PATH:/usr/sbin"
if command -v mosquitto >/dev/null && command -v dump1090-mutability >/dev/null; then exit 0; fi
if [ "$(id -u)" = 0 ]; then as_root=""; else as_root="sudo -n"; fi
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    mosquitto dump1090-mutability
