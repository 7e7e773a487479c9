# driftlock flash bench.yaml

# Without this, the boards are given this machine's address, so run `driftlock gateway` here.
# broker: mqtt://192.168.1.10:1883

# Without this, the boards' networks are left alone. `flash` asks for the password, or takes
# DRIFTLOCK_WIFI_PASSWORD.
# wifi: { ssid: workshop }

nodes:
  - id: lamp1
    device: /dev/ttyUSB0 # `driftlock ports` lists these. tcp://HOST:23 works too
    app: app.js
    # config: { pin: D4 }
    # rating: { tolerancePpm: 150, stabilityPpm: 50 }
  # - { id: lamp2, device: /dev/ttyUSB1, app: app.js }
