# Put in your own network and ports, and start a gateway here. Then: driftlock flash bench.yaml
wifi: { ssid: workshop }
nodes:
  - { id: corner1, device: /dev/ttyUSB0, board: ESP32, app: app.js }
  - { id: corner2, device: /dev/ttyUSB1, board: ESP32, app: app.js }
  - { id: corner3, device: /dev/ttyUSB2, board: ESP32, app: app.js }
  - { id: corner4, device: /dev/ttyUSB3, board: ESP32, app: app.js }
