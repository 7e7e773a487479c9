# Put in your own gateway, network and ports. Then: driftlock flash bench.yaml
broker: mqtt://gateway.local:1883
wifi: { ssid: workshop }
nodes:
  - { id: corner1, device: /dev/ttyUSB0, board: ESP32, app: app.js }
  - { id: corner2, device: /dev/ttyUSB1, board: ESP32, app: app.js }
  - { id: corner3, device: /dev/ttyUSB2, board: ESP32, app: app.js }
  - { id: corner4, device: /dev/ttyUSB3, board: ESP32, app: app.js }
