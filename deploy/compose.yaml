# A whole station, for an RTL-SDR stick. Beside this file, put one named .env with AIRPORT, MQTT_PASSWORD,
# and the antenna's LAT, LON, ALT_M and TIMEZONE.
name: adsb-advisor

services:
  readsb:
    image: ghcr.io/sdr-enthusiasts/docker-adsb-ultrafeeder:latest-build-956
    restart: unless-stopped
    device_cgroup_rules: ["c 189:* rwm"]
    volumes: ["/dev/bus/usb:/dev/bus/usb"]
    environment:
      READSB_DEVICE_TYPE: rtlsdr
      READSB_GAIN: auto
      READSB_LAT: ${LAT:?give the antenna's latitude in .env}
      READSB_LON: ${LON:?give the antenna's longitude in .env}
      READSB_ALT: ${ALT_M:?give the antenna's altitude in metres in .env}m
      TZ: ${TIMEZONE:-UTC}
    # It writes here every second, which would wear out an SD card.
    tmpfs: ["/run:exec,size=256M", "/tmp:size=128M", "/var/log:size=32M"]

  mosquitto:
    image: eclipse-mosquitto:2.0.22
    restart: unless-stopped
    ports: ["127.0.0.1:1883:1883"]
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?choose a password in .env}
    volumes: ["./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro"]
    command:
      - sh
      - -c
      - >-
        rm -f /mosquitto/data/passwords &&
        mosquitto_passwd -b -c /mosquitto/data/passwords advisor "$$MQTT_PASSWORD" &&
        chown mosquitto:mosquitto /mosquitto/data/passwords &&
        exec mosquitto -c /mosquitto/config/mosquitto.conf

  advisor:
    build: { context: .., dockerfile: deploy/Dockerfile }
    restart: unless-stopped
    depends_on: [readsb, mosquitto]
    ports: ["127.0.0.1:8750:8750"]
    environment:
      ADVISOR_AIRPORT: ${AIRPORT:?name the airport in .env}
      ADVISOR_FEEDS: beast://readsb:30005
      ADVISOR_MQTT_URL: mqtt://mosquitto:1883
      ADVISOR_MQTT_USERNAME: advisor
      ADVISOR_MQTT_PASSWORD: ${MQTT_PASSWORD}
      ADVISOR_PAGES_PASSWORD: ${PAGES_PASSWORD:-}
    volumes: ["data:/data", "cache:/cache"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s

volumes:
  data:
  # The compiled loops. A new volume starts with those of the image.
  cache:
