# A sensor wakes every ten minutes for a day, and sends each reading with its bounds
duration: 1d
nodes:
  - id: sensor
    app: ../../examples/sleeping-sensor/app.js
expect:
  syncWithin: 3s
  published: { topic: readings/+, min: 144 }
