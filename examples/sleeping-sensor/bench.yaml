# Put in your own gateway, network and ports. Then: driftlock flash bench.yaml
broker: mqtt://gateway.local:1883
wifi: { ssid: workshop }
nodes:
  - { id: sensor, device: /dev/ttyUSB0, board: ESP32, app: app.js }
