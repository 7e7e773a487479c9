# The outbox, QoS 1 and commands on boards that stay up or sleep, under chaos; try --seeds 200
duration: 130s
chaos: true
nodes:
  - { id: awake, board: ESP8266_4MB, link: power-save, app: courier.js }
  - id: sleeper
    board: ESP8266_4MB
    link: weak-signal
    app: courier.js
    config: { sleeps: true }
inputs:
  - { every: 17s, topic: command/tür, payload: öffnen, qos: 1 }
  - { every: 23s, topic: command/mode, payload: eco, qos: 1, retain: true }
