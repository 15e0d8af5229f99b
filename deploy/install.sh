#!/bin/sh
# Installs the checkout in /opt/adsb-advisor as a service, or brings that up to date. `make service` runs it.
set -eu
if [ "$(id -u)" != 0 ] || [ "$PWD" != /opt/adsb-advisor ]; then
    echo "Run this as root, in a checkout at /opt/adsb-advisor." >&2
    exit 1
fi

id advisor >/dev/null 2>&1 || useradd --system --no-create-home --home-dir /var/lib/adsb-advisor advisor
install -d -o advisor -g advisor -m 750 /var/lib/adsb-advisor /var/cache/adsb-advisor
settings=/etc/adsb-advisor/advisor.toml
[ -e $settings ] || install -D -m 640 deploy/advisor.toml $settings
# The settings may hold passwords and tokens.
chown root:advisor $settings
chmod 640 $settings
install deploy/advisor.sh /usr/local/bin/advisor
install -m 644 deploy/adsb-advisor.service /etc/systemd/system/
[ ! -d /run/systemd/system ] || systemctl daemon-reload
systemctl enable adsb-advisor
echo "Installed. The settings are in $settings. Start it with: sudo systemctl restart adsb-advisor"
