# The same as delivery-chaos, on NodeMCU boards
duration: 130s
chaos: true
nodes:
  - { id: awake, board: NODEMCU_LUA, link: weak-signal, app: courier.lua }
  - { id: sleeper, board: NODEMCU_LUA, app: courier.lua, config: { sleeps: true } }
inputs:
  - { every: 17s, topic: command/tür, payload: öffnen, qos: 1 }
  - { every: 23s, topic: command/mode, payload: eco, qos: 1, retain: true }
