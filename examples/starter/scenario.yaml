# driftlock sim scenario.yaml
duration: 20min
warmup: 5min
nodes:
  - id: lamp
    count: 3
    app: app.js
    config: { pin: D4 }
    # Infinitely fast, so that pinSkew shows the clocks alone.
    handlerTime: 0s
  # At an ESP32's speed, so that the run fails if a board cannot keep up with the app.
  - { id: paced, app: app.js, config: { pin: D5 } }
faults:
  - { at: 10min, kind: outage, node: lamp2, for: 1min }
expect:
  syncWithin: 30s
  pinSkew: { pin: D4, max: 5ms }
