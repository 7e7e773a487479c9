// Loads the module into RAM and times it. The Linux target polls while a socket is open, so the
// process's CPU time says nothing: this adds up the time inside each of the module's handlers.

// Short enough that the host seldom interrupts a loop, so the median is of whole ones.
var LOOP_TURNS = 40;
var handlerS = 0;

function timed(fn) {
  return function (a, b) {
    var startS = getTime();
    fn(a, b);
    handlerS += getTime() - startS;
  };
}

function report(tag, durationS) {
  console.log(tag + " " + Math.round(durationS * 1e9));
  handlerS = 0;
}

function timeLoops() {
  var turn;
  var startS = getTime();
  for (turn = 0; turn < LOOP_TURNS; turn++) getTime();
  report("getTime", (getTime() - startS) / LOOP_TURNS);
  startS = getTime();
  for (turn = 0; turn < LOOP_TURNS; turn++) clock.now();
  report("now", (getTime() - startS) / LOOP_TURNS);
}

// An exchange is three handlers: the timer that asks, the socket's drain, and the reply.
var timedNothing = timed(function () {});
function endExchange() {
  report("exchange", handlerS);
  timedNothing();
  timedNothing();
  timedNothing();
  report("empty", handlerS);
  if (clock.now()) timeLoops();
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
