# driftlock sim scenario.yaml
duration: 20min
warmup: 5min
nodes:
  - id: lamp
    count: 3
    app: app.js
    config: { pin: D4 }
faults:
  - { at: 10min, kind: outage, node: lamp2, for: 1min }
expect:
  syncWithin: 30s
  errorP99: 2ms
  # The clocks agree far better than this, but a tick that falls in a sync exchange waits for its end.
  pinSkew: { pin: D4, max: 60ms }
