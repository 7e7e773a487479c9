// Loads the module into RAM and times it. The Linux target polls while a socket is open, so the
// process's CPU time says nothing: this adds up the time inside each of the module's handlers.
var LOOP_TURNS = 500;
var handlerS = 0;

// How long the kernel has kept this thread waiting for a core.
function queuedS() {
  return require("fs").readFileSync("/proc/thread-self/schedstat").split(" ")[1] / 1e9;
}

// The clock is read outermost, so that an error can only add time.
function cpuS(fn, a, b) {
  var startS = getTime();
  var queuedBeforeS = queuedS();
  fn(a, b);
  var waitS = queuedS() - queuedBeforeS;
  return getTime() - startS - waitS;
}

function timed(fn) {
  return function (a, b) {
    var spentS = cpuS(fn, a, b);
    handlerS += spentS;
  };
}

function report(tag, durationS) {
  console.log(tag + " " + Math.round(durationS * 1e9));
  handlerS = 0;
}

function loopGetTime() {
  for (var turn = LOOP_TURNS; turn; turn--) getTime();
}

function loopNow() {
  for (var turn = LOOP_TURNS; turn; turn--) clock.now();
}

// An exchange is three handlers: the timer that asks, the socket's drain, and the reply.
var timedNothing = timed(function () {});
function endExchange() {
  report("exchange", handlerS);
  timedNothing();
  timedNothing();
  timedNothing();
  report("empty", handlerS);
  report("getTime", cpuS(loopGetTime) / LOOP_TURNS);
  report("now", cpuS(loopNow) / LOOP_TURNS);
}

var timedNet = {
  connect: function (url, onOpen) {
    var socket = require("net").connect(url, onOpen);
    var listen = socket.on;
    socket.on = function (event, fn) {
      listen.call(socket, event, timed(fn));
    };
    listen.call(socket, "data", function () {
      setTimeout(endExchange, 0);
    });
    return socket;
  },
};

global.timedSetTimeout = function (fn, delayMs, a, b) {
  return setTimeout(timed(fn), delayMs, a, b);
};
global.timedRequire = function (name) {
  return name === "net" ? timedNet : require(name);
};

// Joining the two strings copies the module out of Storage.
Modules.addCached(
  "driftlock",
  "var setTimeout=timedSetTimeout,require=timedRequire;" + require("Storage").read("driftlock"),
);
var clock = require("driftlock").connect();
