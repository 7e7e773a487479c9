duration: 1h
warmup: 10min
nodes:
  - id: lamp
    count: 8
    app: app.js
faults:
  - { at: 30min, kind: outage, node: lamp3, for: 5min }
expect:
  errorP99: 1ms
  pinSkew: { pin: D4, max: 1ms }
