# Every type of board and link under faults drawn from the seed; try --seeds 200
duration: 5min
chaos: true
nodes:
  - { id: esp32, board: ESP32, link: quiet, app: chatter.js }
  - { id: c3, board: ESP32C3, link: { preset: congested, congestion: { gap: 1min, spell: 1min } } }
  - id: s3
    board: ESP32S3
    link: soft-floor
    oscillator: resonator
    rating: { tolerancePpm: 10000, stabilityPpm: 200 }
  - { id: esp8266, board: ESP8266_4MB, link: power-save, handlerTime: 20ms, app: chatter.js }
  - { id: wifi, board: ESPRUINOWIFI, link: weak-signal }
  - { id: pico, board: PICO_R1_3, link: { preset: roaming, roaming: { stay: 1min } } }
  - { id: linux, board: LINUX, link: ideal }
