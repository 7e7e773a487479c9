// Runs an app as a slower board would: `getTime()` follows this thread's CPU time, times
// `slowdown`, and jumps over idle time. Timers and a perfect gateway are stood in for, at no cost.
global.runScaled = function (runApp, slowdown, durationS) {
  var LEG_S = 0.002;
  var EPOCH_S = 1800000000;
  var hostTime = getTime;
  var hostTimeout = setTimeout;
  var nowS = 0;
  var resumedS;
  var queuedS;
  var events = [];
  var listeners = {};
  var unsent = [];

  // How long the kernel has kept this thread waiting for a core.
  function readQueuedS() {
    return require("fs").readFileSync("/proc/thread-self/schedstat").split(" ")[1] / 1e9;
  }

  function countUntil(pausedS) {
    var queuedBeforeS = queuedS;
    queuedS = readQueuedS();
    var spanS = pausedS - resumedS;
    var waitS = queuedS - queuedBeforeS;
    // A wait that is longer than the span fell outside it.
    nowS += (waitS < spanS ? spanS - waitS : spanS) * slowdown;
  }

  function post(delayS, fn, a, b) {
    var event = { dueS: nowS + delayS, fn: fn, a: a, b: b };
    events.push(event);
    return event;
  }

  function remove(event) {
    events = events.filter((each) => each !== event);
  }

  function answer(packet) {
    var type = packet.charCodeAt(0);
    if (type === 0x10) post(2 * LEG_S, listeners.data, "\x20\x02\x00\x00");
    if (type !== 0x30) return;
    var fields = packet.split(",");
    var stampUs = Math.floor((EPOCH_S + nowS + LEG_S) * 1e6);
    var topic = "driftlock/time/a";
    var body = E.toString(
      0,
      topic.length,
      topic,
      [1, 1, stampUs + 1, stampUs, fields[1], fields[2]].join(),
    );
    post(2 * LEG_S, listeners.data, E.toString(0x30, body.length, body));
  }

  function runNext() {
    var event = events.reduce((first, each) => (each.dueS < first.dueS ? each : first));
    if (event.dueS > durationS) return print("done 1");
    remove(event);
    nowS = Math.max(nowS, event.dueS);
    queuedS = readQueuedS();
    resumedS = hostTime();
    event.fn(event.a, event.b);
    countUntil(hostTime());
    if (unsent.length) post(0, listeners.drain, {});
    unsent.splice(0).forEach(answer);
    hostTimeout(runNext, 0);
  }

  global.getTime = function () {
    countUntil(hostTime());
    resumedS = hostTime();
    return nowS;
  };
  global.setTimeout = function (fn, delayMs, a, b) {
    countUntil(hostTime());
    var event = post(Math.max(delayMs, 0.1) / 1000, fn, a, b);
    resumedS = hostTime();
    return event;
  };
  global.clearTimeout = function (event) {
    countUntil(hostTime());
    remove(event);
    resumedS = hostTime();
  };
  global.console = {
    log: function (line) {
      countUntil(hostTime());
      print(line);
      resumedS = hostTime();
    },
  };
  global.scaledConnect = function (url, onOpen) {
    post(2 * LEG_S, onOpen);
    return {
      write: (packet) => unsent.push(packet),
      on: (event, fn) => (listeners[event] = fn),
    };
  };
  Modules.addCached("net", "exports.connect = scaledConnect;");
  post(0, runApp);
  runNext();
};
