# Four lamps blink together on quiet Wi-Fi, and one keeps time through an outage
duration: 30min
warmup: 5min
nodes:
  # The clocks alone. At a real speed a tick that falls in a sync exchange is tens of milliseconds late.
  - { id: lamp, count: 4, app: ../../examples/blink/app.js, handlerTime: 0s }
faults:
  - { at: 15min, kind: outage, node: lamp3, for: 5min }
expect:
  errorP99: 3ms
  pinSkew: { pin: D4, max: 5ms }
