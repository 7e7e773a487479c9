duration: 3min
warmup: 2min
nodes:
  - id: corner
    count: 4
    app: app.js
    stubs: stubs.js
    # The clocks alone. At a real speed a tick that falls in a sync exchange is tens of milliseconds late.
    handlerTime: 0s
    expect:
      published: { topic: vibration/+, min: 165 }
# A knock that lasts for one sample.
inputs:
  - { at: 150030ms, pin: D34, value: 0.5 }
  - { at: 150050ms, pin: D34, value: 0 }
faults:
  # A plain setInterval would come back out of step.
  - { at: 20007ms, kind: reboot, node: corner1 }
  # These two block the interpreter, which no clock can mend, so they come before skew is judged.
  - { at: 1min, kind: stall, node: corner2, for: 130ms }
  - { at: 80s, kind: outage, node: corner3, for: 5s }
expect:
  pinSkew: { pin: D4, max: 2ms }
