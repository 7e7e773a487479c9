// The simulator's event loop decides what runs. This keeps in the pool what a real board would
// keep there: the timers, watches and callbacks.
var GLOBALS = 0;
// Reading a long literal, even to skip it, would cost a collection at each call.
var NO_CALLBACK = "A callback must be a function or a string of code";
var timers = [];
var watches = [];

// Set while a throw stands for an interruption, which no script can catch.
global.$isAbandoning = false;

jobs.abandonHandler = function () {
  $isAbandoning = true;
};

function fail(error) {
  if ($isAbandoning) return void ($isAbandoning = false);
  tellHost("failed", [
    error instanceof Object && !error.message ? stringify(error) : "" + error,
    error && error.stack,
  ]);
}

// A listener may be a string of code. That then runs at the top level, as soon as the caller ends.
function runAtTop(listeners) {
  var emitter = { "#onrun": listeners };
  emitter.emit("run");
}

function checkCallback(callback) {
  if (typeof callback !== "function" && typeof callback !== "string") {
    throw new TypeError(NO_CALLBACK);
  }
}

function runCallback(callback, values) {
  if (typeof callback === "string") runAtTop([callback]);
  else callback.apply(undefined, values);
}

// These have the fields of Espruino's own timers and watches, and so their size.
function startTimer(name, values) {
  var timer = { time: 0.5, cb: values[0] };
  checkCallback(timer.cb);
  if (name === "setInterval") timer.intr = 0.5;
  if (values.length > 2) timer.args = values.slice(2);
  var id = tellHost("timer", [name, +values[1]]);
  timers[id] = timer;
  return id;
}

function clear(name, list, ids) {
  callHost(GLOBALS, name, ids);
  if (ids.length > 0) delete list[ids[0]];
  else list.splice(0);
}

jobs.timer = function (id) {
  var timer = timers[id];
  try {
    runCallback(timer.cb, timer.args || []);
  } finally {
    if ((!timer.intr || $isAbandoning) && timers[id] === timer) delete timers[id];
  }
};

jobs.watch = function (id, event) {
  var watch = watches[id];
  if (!watch.recur) delete watches[id];
  runCallback(watch.cb, [event]);
};

jobs.callback = function (id, isLast, values) {
  var callback = callbacks[id];
  if (isLast) delete callbacks[id];
  return callback.apply(undefined, values);
};

jobs.release = function (id) {
  delete callbacks[id];
};

jobs.event = function (emitter, event, values) {
  if (event === "close") delete held[emitter[ID]];
  var listeners = emitter["#on" + event] || [];
  for (var listener of Array.isArray(listeners) ? listeners : [listeners]) {
    listener.apply(emitter, values);
  }
};

jobs.stepClock = function (byS) {
  setTime(getTime() + byS);
};

var eventGlobals = {
  setTimeout: function () {
    return startTimer("setTimeout", arguments);
  },
  setInterval: function () {
    return startTimer("setInterval", arguments);
  },
  clearTimeout: function () {
    clear("clearTimeout", timers, arguments);
  },
  clearInterval: function () {
    clear("clearInterval", timers, arguments);
  },
  changeInterval: function (id, delayMs) {
    callHost(GLOBALS, "changeInterval", [id, +delayMs]);
    timers[id].intr = 0.5;
  },
  setWatch: function (callback, pin, options) {
    checkCallback(callback);
    var id = tellHost("watch", [pin, options]);
    var repeats = options instanceof Object ? options.repeat : options;
    watches[id] = { pin: pin, recur: !!repeats, state: false, cb: callback };
    return id;
  },
  clearWatch: function () {
    clear("clearWatch", watches, arguments);
  },
};
