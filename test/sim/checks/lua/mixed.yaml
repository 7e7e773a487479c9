# Lua and Espruino boards in one group and one causal order, under faults drawn from the seed
duration: 110s
chaos: true
nodes:
  - { id: js, board: ESP32, app: member.js }
  - { id: lua, count: 2, board: NODEMCU_LUA, app: member.lua }
