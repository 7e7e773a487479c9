# Put in your own network and ports, and start a gateway here. Then: driftlock flash bench.yaml
wifi: { ssid: workshop }
nodes:
  - { id: bed1, device: /dev/ttyUSB0, board: ESP32, app: app.js }
  - { id: bed2, device: /dev/ttyUSB1, board: ESP32, app: app.js }
  - { id: bed3, device: /dev/ttyUSB2, board: ESP32, app: app.js }
