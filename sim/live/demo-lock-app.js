// The demo's ESP8266. It has room for a lock and little else, and takes its turn at the pump.
var clock = require("driftlock").connect();
var group = require("driftlock-group").join(require("driftlock-order").attach(clock), "greenhouse");

function runPump(grant) {
  setTimeout(grant.release, 1500);
  setTimeout(askForPump, 4000 + Math.random() * 4000);
}

function askForPump() {
  group.lock("pump", runPump);
}
askForPump();
