// Prints what benchmarks/soak/record.ts calls a Reading. Fractions do not survive printing.
var clock = require("driftlock").connect();
var lastNowMs = 0;
var backwardSteps = 0;

// Far more often than a report, so that a small step back cannot hide between two readings.
setInterval(function () {
  var nowMs = clock.now() || 0;
  if (nowMs < lastNowMs) backwardSteps++;
  lastNowMs = nowMs;
}, 1);

setInterval(function () {
  var variables = process.memory().usage;
  var stampS = getTime();
  var bounds = clock.bounds(stampS);
  var reading = {
    stampUs: Math.floor(stampS * 1e6),
    status: clock.status(),
    backwardSteps: backwardSteps,
    variables: variables,
  };
  if (bounds) {
    reading.answer = {
      era: bounds.era,
      nowUs: Math.floor(clock.now(stampS) * 1000),
      earliestUs: Math.floor(bounds.earliest * 1000),
      latestUs: Math.ceil(bounds.latest * 1000),
    };
  }
  console.log("reading " + JSON.stringify(reading));
}, 50);
