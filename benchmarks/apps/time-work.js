// Prints the time inside the firmware's handlers for each kind of work, as `TAG <microseconds>`.
// The same file runs in the simulator and on the real interpreter.
var ROUNDS = 25;
var ROUND_MS = 120;
var spentS = 0;
var onData;

// How long the real interpreter has waited for a core. The benchmark supplies it.
function queuedS() {
  return global.readQueuedS ? global.readQueuedS() : 0;
}

function timed(fn) {
  return function (a, b) {
    var queuedBeforeS = queuedS();
    var startS = getTime();
    fn(a, b);
    var durationS = getTime() - startS;
    spentS += Math.max(durationS - (queuedS() - queuedBeforeS), 0);
  };
}

function report(tag) {
  console.log(tag + " " + spentS * 1e6);
  spentS = 0;
}

var connect = require("net").connect;
Modules.removeCached("net");
var untimedTimeout = setTimeout;
global.setTimeout = function (fn, delayMs, a, b) {
  return untimedTimeout(timed(fn), delayMs, a, b);
};
global.timedConnect = function (url, onOpen) {
  var socket = connect(url, onOpen);
  var listen = socket.on;
  socket.on = function (event, fn) {
    listen.call(socket, event, timed(fn));
  };
  listen.call(socket, "data", function () {
    if (onData) untimedTimeout(onData, 0);
  });
  return socket;
};
Modules.addCached("net", "exports.connect = timedConnect;");

function repeat(works) {
  var tags = Object.keys(works);
  var round = 0;
  var interval = setInterval(function () {
    if (round > 0) report(tags[Math.floor((round - 1) / ROUNDS)]);
    var work = works[tags[Math.floor(round++ / ROUNDS)]];
    if (work) return timed(work)();
    clearInterval(interval);
    console.log("done 1");
  }, ROUND_MS);
}

function nothing() {}

function timeTheRest() {
  var order = require("driftlock-order").attach(clock);
  var group = require("driftlock-group").join(order, clock.id);
  var counter = group.replicate("counter", 0, function (state, command) {
    return state + command;
  });
  order.subscribe("door", nothing);
  counter.submit(1, function () {
    repeat({
      alarm: function () {
        clock.at(clock.now() + 10, nothing);
      },
      order: function () {
        order.publish("door", "open");
      },
      lock: function () {
        group.lock("bus", function (grant) {
          grant.release();
        });
      },
      command: function () {
        counter.submit(1, nothing);
      },
    });
  });
}

// A board that exchanges this often is there to have its exchanges timed.
var clock = require("driftlock").connect();
if (require("Storage").readJSON("driftlock.json").intervalMs < 1000) {
  var exchanges = 0;
  onData = function () {
    report("exchange");
    if (++exchanges === ROUNDS) console.log("done 1");
  };
} else timeTheRest();
