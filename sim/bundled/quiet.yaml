# Four lamps blink together on quiet Wi-Fi, and one keeps time through an outage
duration: 30min
warmup: 5min
nodes:
  - { id: lamp, count: 4, app: ../../examples/blink/app.js }
faults:
  - { at: 15min, kind: outage, node: lamp3, for: 5min }
expect:
  errorP99: 3ms
  pinSkew: { pin: D4, max: 5ms }
