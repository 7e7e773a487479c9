# The smallest run that chaos allows, for many seeds
duration: 90s
chaos: true
nodes:
  - { id: t, count: 3, app: teller.js }
