// Busy while chaos lasts, then quiet, so that a seed is cheap. The last request shows progress.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var mutex = require("driftlock-mutex").join(order, "line", ["m1", "m2", "m3"]);
var turnsLeft = 3;

function askSoon() {
  if (turnsLeft-- > 0) setTimeout(ask, Math.random() * 6000);
}

function ask() {
  mutex.lock("bus", use, { timeoutMs: turnsLeft > 0 ? 8000 : undefined, onFail: askSoon });
}

function use(grant) {
  console.log("granted");
  setTimeout(function () {
    grant.release();
    askSoon();
  }, Math.random() * 3000);
}

askSoon();
