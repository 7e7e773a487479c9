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
  pinSkew: { pin: D4, max: 2ms }
