name: Test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - run: npm ci
      - run: npm test
      - run: npx driftlock sim scenario.yaml --junit sim.xml --report sim.html
      - uses: actions/upload-artifact@v4
        if: failure()
        with: { name: simulation, path: "sim.*" }
