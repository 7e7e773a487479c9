# A week of ten-minute slots. The run ends halfway through the last one.
duration: 10075min
nodes:
  - id: sensor
    app: app.js
inputs:
  - { at: 0s, pin: D34, value: 0.42 }
expect:
  published: { topic: readings/sensor, min: 1008 }
