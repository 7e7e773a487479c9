# Put in your own gateway, network and ports. Then: driftlock flash bench.yaml
broker: mqtt://gateway.local:1883
wifi: { ssid: workshop }
nodes:
  - { id: gate1, device: /dev/ttyUSB0, board: ESP32, app: app.ts }
  - { id: gate2, device: /dev/ttyUSB1, board: ESP32, app: app.ts }
