# Five lamps in a line keep Lamport's physical clocks with no gateway, within the theorem's ε
duration: 10min
warmup: 1min
sync: peer
interval: 4s
peer: { topology: line, influence: 2s }
nodes:
  - { id: lamp, count: 5, app: ../../examples/blink/app.js }
expect:
  skewMax: 20ms
  pinSkew: { pin: D4, max: 20ms }
