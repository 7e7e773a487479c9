// Three boards take turns on a bus, by Lamport's algorithm alone.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var mutex = require("driftlock-mutex").join(order, "line1", ["arm1", "arm2", "arm3"]);

function askSoon() {
  setTimeout(ask, Math.random() * 4000);
}

function ask() {
  mutex.lock("bus", use, { timeoutMs: 20000, onFail: askSoon });
}

function use(grant) {
  digitalWrite(D4, 1);
  setTimeout(function () {
    digitalWrite(D4, 0);
    grant.release();
    askSoon();
  }, 1000);
}

askSoon();
