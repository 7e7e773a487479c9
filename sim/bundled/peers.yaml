# Five lamps in a line keep Lamport's physical clocks with no gateway, within the theorem's ε
duration: 10min
warmup: 1min
sync: peer
interval: 4s
peer: { topology: line, minDelay: 4ms, influence: 2s }
nodes:
  - id: lamp
    count: 5
    app: ../../examples/blink/app.js
    # A stamp's delay is then the network's alone, and μm is the floor of its two links
    handlerTime: 0s
    link: { preset: ideal, floor: 2ms, jitter: 0.2ms }
    # Poor crystals, so that each stamp has something to correct
    oscillator: { offsetPpm: [-300, 300] }
    rating: { tolerancePpm: 350 }
expect:
  skewMax: 20ms
  pinSkew: { pin: D4, max: 20ms }
