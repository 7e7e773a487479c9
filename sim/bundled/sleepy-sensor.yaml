# A sensor wakes every ten minutes for a day, and sends each reading with its bounds
duration: 1d
nodes:
  - id: sensor
    app: sensor.js
    stubs: sensor-stubs.js
    config: { periodMs: 600000 }
expect:
  syncWithin: 3s
  # Not all 144: the oscillator that times deep sleep may be 5% slow.
  published: { topic: readings/+, min: 135 }
