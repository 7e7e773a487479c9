// Pulses D4 each second, beside an app that works for up to 40 ms at a time, a quarter of the time.
var clock = require("driftlock").connect();

if (clock.config.usesPins) require("driftlock-pins").attach(clock).pulseEvery(1000, D4, 100);
else
  clock.every(1000, function () {
    digitalPulse(D4, 1, 100);
  });

function work() {
  var untilS = getTime() + Math.random() * 0.04;
  while (getTime() < untilS);
  setTimeout(work, Math.random() * 120);
}
work();

// What the board's own clock read at each edge.
setWatch(
  function (edge) {
    print(clock.now(edge.time));
  },
  D4,
  { repeat: true, edge: "rising" },
);
