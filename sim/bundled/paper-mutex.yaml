# Three peers share a bus by Lamport's five rules, with no gateway, under faults drawn from the seed
duration: 3min
sync: peer
chaos: true
nodes:
  - { id: arm, count: 3, app: paper-mutex.js }
expect:
  pinExclusive: D4
