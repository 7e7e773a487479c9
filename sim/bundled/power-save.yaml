# What Wi-Fi power save costs: replies wait for a beacon, which widens the bound
duration: 1h
warmup: 10min
nodes:
  - { id: awake, count: 2, link: quiet }
  - { id: saving, count: 2, link: power-save }
expect:
  errorP99: 20ms
