# Three branches pass coins and count them in consistent cuts, under faults drawn from the seed
duration: 3min
chaos: true
nodes:
  - { id: branch, count: 3, app: bank.js, config: { periodMs: 3000 } }
