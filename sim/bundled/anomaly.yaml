# A wire that Lamport order gets backwards, and that physical stamps with commit wait get right
duration: 2min
nodes:
  - { id: press, app: anomaly.js, config: { isBusy: true, commitWait: true } }
  - { id: gate, app: anomaly.js, config: { commitWait: true } }
wires: [{ from: press.D4, to: gate.D5, delay: 1us }]
