# driftlock flash bench.yaml

# The machine that runs `driftlock gateway`, as the boards reach it.
broker: mqtt://gateway.local:1883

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
