start: 2026-01-01T00:00:00Z
duration: 3min
nodes:
  - { id: gate, count: 2, app: app.ts }
# The race starts at 00:02:30. One gate hears of it two seconds after the other.
inputs:
  - { at: 140s, topic: race/start, payload: "1767225750000" }
faults:
  - { at: 139s, kind: delay, node: gate2, direction: down, by: 2s, for: 3s }
expect:
  published: { topic: race/opened/+, min: 2 }
  pinSkew: { pin: D4, max: 2ms }
