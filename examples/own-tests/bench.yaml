# Put in your own network and ports, and start a gateway here. Then: driftlock flash bench.yaml
wifi: { ssid: workshop }
nodes:
  - { id: gate1, device: /dev/ttyUSB0, board: ESP32, app: app.ts }
  - { id: gate2, device: /dev/ttyUSB1, board: ESP32, app: app.ts }
