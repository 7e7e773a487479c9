# Locks and replicated state on mixed boards, under faults drawn from the seed; try --seeds 200
duration: 110s
chaos: true
nodes:
  - { id: esp32, board: ESP32, app: contender.js }
  - id: c3
    board: ESP32C3
    link: power-save
    handlerTime: 10ms
    app: contender.js
    config: { sleeps: true }
  - id: pico
    board: PICO_R1_3
    link: weak-signal
    app: contender.js
    config: { leaseMs: 6000 }
  - { id: esp8266, board: ESP8266_4MB, app: lock-contender.js }
