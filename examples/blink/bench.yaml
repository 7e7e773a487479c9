# Put in your own network and ports, and start a gateway here. Then: driftlock flash bench.yaml
wifi: { ssid: workshop }
nodes:
  - { id: lamp1, device: /dev/ttyUSB0, board: ESP32, app: app.js }
  - { id: lamp2, device: /dev/ttyUSB1, board: ESP32C3, app: app.js }
  - { id: lamp3, device: /dev/ttyUSB2, board: ESP8266_4MB, app: app.js }
