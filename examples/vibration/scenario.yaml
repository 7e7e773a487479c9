duration: 5min
# The clocks of boards as busy as these take longer to settle.
warmup: 4min
nodes:
  - id: corner
    count: 4
    app: app.js
    stubs: stubs.js
    expect:
      published: { topic: vibration/+, min: 285 }
# A knock that lasts for one sample.
inputs:
  - { at: 150430ms, pin: D34, value: 0.5 }
  - { at: 150450ms, pin: D34, value: 0 }
faults:
  # A plain setInterval would come back out of step.
  - { at: 20007ms, kind: reboot, node: corner1 }
  # These two cost samples, which the blocks show.
  - { at: 1min, kind: stall, node: corner2, for: 130ms }
  - { at: 80s, kind: outage, node: corner3, for: 5s }
expect:
  # The clocks. A sample is read by the interpreter, so it can be late, and its block says how late.
  errorMax: 1ms
