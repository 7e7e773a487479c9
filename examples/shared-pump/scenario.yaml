duration: 10min
nodes:
  - id: bed
    count: 3
    app: app.js
    # No bed is starved.
    expect:
      published: { topic: watered/+, min: 7 }
# bed1 dries out first, so it holds the pump when its link goes silent.
inputs:
  - { at: 0s, pin: D34, value: 0.8 }
  - { at: 10s, node: bed1, pin: D34, value: 0.1 }
  - { at: 12s, pin: D34, value: 0.1 }
faults:
  - { at: 13s, kind: half-open, node: bed1, for: 30s }
  - { at: 3min, kind: crash, node: bed2, for: 20s }
  - { at: 6min, kind: gateway-restart, for: 10s }
expect:
  pinExclusive: D4
