# An uplink 20 ms slower than the downlink puts now() 10 ms out, and the bound covers it
duration: 30min
warmup: 5min
nodes:
  - { id: even, link: { floor: 15ms }, expect: { errorP99: 3ms } }
  - { id: uneven, link: { floor: 15ms, asymmetry: 20ms }, expect: { errorP99: 13ms } }
