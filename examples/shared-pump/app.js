// Each bed has its own valve, but the pump can feed only one at a time.
var WATER_MS = 20000;
var SOAK_MS = 30000;
var CHECK_MS = 1000;
var DRY_BELOW = 0.3;
var VALVE = D4;
var MOISTURE = D34;
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var group = require("driftlock-group").join(order, "garden");

function check() {
  // The request waits its turn, through outages too.
  if (analogRead(MOISTURE) < DRY_BELOW) group.lock("pump", water);
  else setTimeout(check, CHECK_MS);
}

function water(grant) {
  var timer = setTimeout(function () {
    timer = undefined;
    order.publish("watered/" + clock.id, { token: grant.token });
    stop();
  }, WATER_MS);

  function stop() {
    // The valve shuts before the lock goes, never after.
    digitalWrite(VALVE, 0);
    grant.release();
    setTimeout(check, SOAK_MS);
  }

  // A board that is cut off hears this half a second before the next one gets the pump.
  grant.on("lost", function () {
    if (timer === undefined) return;
    clearTimeout(timer);
    stop();
  });
  digitalWrite(VALVE, 1);
}

digitalWrite(VALVE, 0);
check();
