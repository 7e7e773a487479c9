duration: 5min
nodes:
  - { id: left, app: app.js, expect: { published: { topic: first/left, min: 3 } } }
  - { id: right, app: app.js, expect: { published: { topic: first/right, min: 2 } } }
inputs:
  # Left by 20 ms, though its message is slow and comes second.
  - { at: 120s, node: left, pin: D5, value: 1 }
  - { at: 120020ms, node: right, pin: D5, value: 1 }
  # Right by 20 ms, and its contact bounces until after left has closed.
  - { at: 150s, node: right, pin: D5, value: 1 }
  - { at: 150005ms, node: right, pin: D5, value: 0 }
  - { at: 150020ms, node: left, pin: D5, value: 1 }
  - { at: 150022ms, node: right, pin: D5, value: 1 }
  # Left by 20 ms, while its interpreter is busy.
  - { at: 180s, node: left, pin: D5, value: 1 }
  - { at: 180020ms, node: right, pin: D5, value: 1 }
  # 0.1 ms apart, which is too close to call.
  - { at: 210s, node: left, pin: D5, value: 1 }
  - { at: 210000100us, node: right, pin: D5, value: 1 }
  # Right by 20 ms, after it has rebooted.
  - { at: 240s, node: right, pin: D5, value: 1 }
  - { at: 240020ms, node: left, pin: D5, value: 1 }
  # Left by 20 ms, while it is cut off. The verdict comes when it is back.
  - { at: 270s, node: left, pin: D5, value: 1 }
  - { at: 270020ms, node: right, pin: D5, value: 1 }
  # Both open again after each round.
  - { at: 125s, every: 30s, pin: D5, value: 0 }
faults:
  - { at: 119s, kind: delay, node: left, direction: up, by: 300ms, for: 2s }
  - { at: 179900ms, kind: stall, node: left, for: 400ms }
  - { at: 220s, kind: reboot, node: right }
  - { at: 265s, kind: outage, node: left, for: 10s }
expect:
  published: { topic: first/unknown, min: 2 }
