// What a board has around the language. The simulator's peripherals do the work, and this keeps in
// the pool what a real board would keep there: callbacks, listeners and bytes not yet sent.
var native = {
  Date: Date,
  print: print,
  require: require,
  Storage: require("Storage"),
};
var GLOBALS = 0;
// Reading a long literal, even to skip it, would cost a collection at each call.
var NO_CALLBACK = "A callback must be a function or a string of code";
var NO_ROOM = "With their counters of work, the scripts overfill the Linux build's own Storage";
var timers = [];
var watches = [];
var probes = [];
// Pins, modules and open sockets, by the simulator's number for each.
var held = (global.$held = {});
var stubs = (global.$stubs = { exports: {} });
var ownNames;
var unsent = "";
// While a probe is asked, the time stands still.
var heldS;

stubs.module = stubs;
global.$absent = {};
global.$tested = {};

global.$pause = function () {
  exchange('"pause",' + $stubUs + "]");
  $stubUs = 0;
};

// As `WorkMeter.sized`. A test holds the two engines to the same times.
global.$sized = function (data, characterUs, elementUs, typedUs, jsonUs, keyUs) {
  if (typeof data === "string") $us += Math.ceil(data.length * characterUs);
  else if (jsonUs) $us += data === undefined ? 0 : Math.ceil(stringify(data).length * jsonUs);
  else if (Array.isArray(data)) $us += Math.ceil(data.length * elementUs);
  else if (isTyped(data)) $us += Math.ceil(data.length * typedUs);
  // `Object.keys` would take the board's memory.
  else if (keyUs && typeof data === "object" && data) {
    for (var key in data) if (Object.prototype.hasOwnProperty.call(data, key)) $us += keyUs;
  }
  return data;
};

global.$unsized = function (data) {
  return data;
};

global.$thrown = function (value, line) {
  tellHost("thrown", [line]);
  return value;
};

global.$callback = function (value, line) {
  if (typeof value !== "function") tellHost("badCallback", [line]);
  return value;
};

function fail(error) {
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
    if (!timer.intr && timers[id] === timer) delete timers[id];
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

var socketMethods = {
  write: function (data) {
    data = "" + data;
    var result = callHost(this[ID], "write", [data]);
    unsent += data;
    return result;
  },
  end: function (data) {
    if (data !== undefined) this.write(data);
    callHost(this[ID], "end", []);
  },
};

// Members that need the board's own listeners or its own JSON.
var moduleMembers = {
  net: {
    connect: function (address, onConnect) {
      var socket = Object.create(socketMethods);
      socket.opt = address;
      socket[ID] = tellHost("connect", [address]);
      if (onConnect) socket.on("connect", onConnect);
      return (held[socket[ID]] = socket);
    },
  },
  Storage: {
    readJSON: function (name, noExceptions) {
      var text = tellHost("readJson", [name]);
      try {
        return text === undefined ? undefined : JSON.parse(text);
      } catch (error) {
        if (!noExceptions) throw error;
      }
    },
    write: function (name, data, offset, size) {
      var isJson = data instanceof Object && data.length === undefined;
      var values = [name, isJson ? stringify(data) : data, offset, size];
      return callHost(require("Storage")[ID], "write", values);
    },
    writeJSON: function (name, data) {
      return require("Storage").write(name, tellHost("storedJson", [stringify(data)]));
    },
  },
};

jobs.store = function (file, text, offset, size) {
  if (offset === 0 && size > native.Storage.getFree()) throw new Error(NO_ROOM);
  native.Storage.write(file, text, offset, size);
};

function usage() {
  return nativeMemory().usage;
}

jobs.usage = usage;

function addModule(name, module) {
  Modules.addCached(name, "");
  hidden.modules[name] = module;
}

jobs.addBuiltIn = function (name, module) {
  addModule(name, Object.assign(module, moduleMembers[name]));
};

function requireModule(name) {
  if (!hidden.modules || !hidden.modules[name]) {
    var file = tellHost("require", [name]);
    if (file) Modules.addCached(name, native.Storage.read(file));
    if (file) tellHost("loaded", [name]);
  }
  return native.require(name);
}

global.$tell = function (index, event) {
  exchange('"told",' + index + "," + stringify(event) + "]");
};

global.$nothing = new Function("");

jobs.startProbe = function (index, file) {
  probes[index] = {};
  // The census knows a probe's functions by this parameter. None of them holds this scope.
  var start = new Function("$probe", "return eval($probe)")(native.Storage.read(file));
  var tell = new Function("event", "$tell(" + index + ",event)");
  start(probes[index], tell, new Function("return $nothing"));
};

jobs.showProbe = function (index, name) {
  probes[index][name](native.require(name));
};

jobs.askProbe = function (index, question, values, timeS) {
  var outerS = heldS;
  heldS = timeS;
  try {
    return probes[index][question].apply(undefined, values);
  } finally {
    heldS = outerS;
  }
};

function appNames() {
  var names = [];
  for (var name of Object.keys(global)) if (ownNames.indexOf(name) < 0) names.push(name);
  return names;
}

jobs.census = function (inlineLimit) {
  var roots = [timers, watches, callbacks, hidden.modules];
  for (var name of appNames()) roots.push(global[name]);
  // The walk does not enter what stands for a peripheral, so its listeners are listed here.
  for (var id in held) for (var key in held[id]) if (key[0] === "#") roots.push(held[id][key]);
  return takeCensus(roots, probes, inlineLimit);
};

// Each of the app's globals that is data, with a census of it alone.
jobs.weighGlobals = function (inlineLimit) {
  var weights = [];
  for (var name of appNames()) {
    var value = global[name];
    if (typeof value === "function" || isHandle(value)) continue;
    weights.push({ name: name, census: takeCensus([value], [], inlineLimit) });
  }
  return weights;
};

jobs.stack = function () {
  return new Error().stack;
};

function log(source, values) {
  var line = [];
  for (var value of values) line.push(isHandle(value) ? "" + value : value);
  native.print.apply(undefined, line);
  tellHost("printed", [source]);
}

function logAsApp() {
  log("app", arguments);
}

function BoardDate() {
  var given = arguments;
  if (given.length === 0) return new native.Date(getTime() * 1000);
  if (given.length === 1) return new native.Date(given[0]);
  return new native.Date(given[0], given[1], given[2], given[3], given[4], given[5], given[6]);
}

// Espruino gives a date the prototype of whatever the global `Date` is, so that needs the methods.
function copyDateMethods(names) {
  var date = new Date(0);
  BoardDate.prototype = {};
  for (var name of names) if (date[name]) BoardDate.prototype[name] = date[name];
}

BoardDate.parse = Date.parse;
BoardDate.now = function () {
  return getTime() * 1000;
};

var ownGlobals = {
  getTime: function () {
    return heldS === undefined ? exchange('"call",0,"getTime"]') : heldS;
  },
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
  require: requireModule,
  Date: BoardDate,
  print: logAsApp,
  console: { log: logAsApp, debug: logAsApp, info: logAsApp, warn: logAsApp, error: logAsApp },
  $firmware: {
    console: {
      log: function (text) {
        log("firmware", [text]);
      },
    },
  },
};

function memory() {
  return tellHost("memory", [usage()]);
}

function refuse(name) {
  tellHost("notEmulated", [name]);
}

// The Linux build has devices of its own, so a name counts only once a stub has defined it.
function lookUp(name, isTested) {
  if (Object.keys(global).indexOf(name) >= 0) return global[name];
  if (!isTested) tellHost("absent", [name]);
}

jobs.defineAbsent = function (names) {
  for (var name of names) {
    Object.defineProperty($absent, name, { get: lookUp.bind(undefined, name, false) });
    Object.defineProperty($tested, name, { get: lookUp.bind(undefined, name, true) });
  }
};

jobs.define = function (given) {
  copyDateMethods(given.dateMethods);
  Object.assign(global, ownGlobals, given.globals);
  var name;
  for (name in given.E) E[name] = given.E[name];
  for (name in given.Math) Math[name] = given.Math[name];
  // A flat string needs a stretch of the pool that the ballast never leaves.
  E.toFlatString = E.toString;
  for (name of given.refusedOfE) E[name] = refuse.bind(undefined, "E." + name);
  global.process = given.process;
  process.memory = memory;
  process.on("uncaughtException", fail);
  ownNames = Object.keys(global);
};

jobs.runFile = function (file, isApp) {
  runAtTop(isApp ? [native.Storage.read(file), startApp] : [native.Storage.read(file)]);
};

function startApp() {
  jobs.event(E, "init", []);
  if (typeof global.onInit === "function") global.onInit();
}

// What the stubs export is there both as a global and as a module.
jobs.adoptStubs = function () {
  Object.assign(global, stubs.exports);
  for (var name in stubs.exports) addModule(name, stubs.exports[name]);
  ownNames = Object.keys(global);
};

// Between two turns the interpreter runs all that `emit` and promises have queued.
function turn() {
  unsent = "";
  var next = exchange('"idle"]');
  try {
    jobs[next.job].apply(undefined, next.values);
  } catch (error) {
    fail(error);
  }
}

Modules.removeAllCached();
echo(false);
E.setFlags({ pretokenise: false });
setInterval(turn, 0);
tellHost("hello", []);
