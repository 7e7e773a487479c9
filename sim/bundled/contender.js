// Uses all of driftlock-group at random. The simulator's own checks judge the outcome.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var group = require("driftlock-group").join(order, "plant", { leaseMs: clock.config.leaseMs });

function below(limit) {
  return Math.floor(Math.random() * limit);
}

function ignore() {}

// Every command, and its place in the order, shows in the state.
function mix(state, amount) {
  if (amount === 13) throw "unlucky";
  state.count++;
  state.sum = (state.sum * 31 + amount) % 1000003;
}

var ledger = group.replicate("ledger", { count: 0, sum: 0 }, mix);
ledger.on("error", ignore);

// This one starts late, travels in pieces, and has no listener, so its errors go to the console.
var padded;
setTimeout(function () {
  padded = group.replicate("padded", { count: 0, sum: 0, padding: "x".repeat(500) }, mix);
}, below(20000));

function hold(grant) {
  setTimeout(grant.release, below(2) ? below(300) : below(8000));
}

function contend() {
  var options = { timeoutMs: below(4) ? undefined : below(1000), onFail: ignore };
  if (!below(4)) options.holdMsMax = below(3000);
  var cancel = group.lock(below(3) ? "pump" : "bus", hold, options);
  if (!below(4)) setTimeout(cancel, below(200));
}

function submit() {
  for (var left = below(4); left >= 0; left--) {
    (padded && !below(5) ? padded : ledger).submit(below(40), ignore);
  }
}

function sleep() {
  var sleepMs = 1000 + below(20000);
  clock.close({ sleepMs: sleepMs }, function () {
    ESP32.deepSleep(sleepMs * 1000);
  });
}

// A board is busiest soon after its boot, which is where faults gather.
function step(gapMs) {
  if (clock.config.sleeps && !below(10)) return sleep();
  if (below(2)) contend();
  else submit();
  setTimeout(step, below(2 * gapMs), gapMs * 1.5);
}
step(1000);
