// Prints `late <ms>` for each tick, or `skipped <count>` for each gap between ticks.
// The same file runs in the simulator and on the real interpreter.
var clock = require("driftlock").connect();
var periodMs = clock.config.periodMs;
var lastMs = Infinity;

function reportLateness(scheduledMs) {
  var stampS = getTime();
  console.log("late " + (clock.now(stampS) - scheduledMs));
}

function reportGap(scheduledMs) {
  if (scheduledMs - lastMs > periodMs) {
    console.log("skipped " + ((scheduledMs - lastMs) / periodMs - 1));
  }
  lastMs = scheduledMs;
}

// The baseline: what an app would write for itself.
function everyByTimeout(fn) {
  var scheduledMs = (Math.floor(clock.now() / periodMs) + 1) * periodMs;
  setTimeout(function () {
    fn(scheduledMs);
    everyByTimeout(fn);
  }, scheduledMs - clock.now());
}

// The quick exchanges after a boot are over by then.
setTimeout(function () {
  var report = clock.config.reports === "late" ? reportLateness : reportGap;
  if (clock.config.isBaseline) everyByTimeout(report);
  else clock.every(periodMs, report);
}, clock.config.warmupMs);
