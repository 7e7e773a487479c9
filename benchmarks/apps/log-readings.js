// Logs a reading each `periodMs`, until `count` are stored.
var clock = require("driftlock").connect();
var outbox = require("driftlock-outbox").open(clock);
var count = 0;

function log() {
  outbox.send("readings/" + clock.id, JSON.stringify({ value: 21.5, count: 100000 + count }));
  if (++count < clock.config.count) setTimeout(log, clock.config.periodMs);
}

if (clock.config.count > 0) log();
