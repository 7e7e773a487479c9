# The smallest run that chaos allows, for many seeds
duration: 90s
chaos: true
nodes:
  - { id: m, count: 3, app: contender.js }
