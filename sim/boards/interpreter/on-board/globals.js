// The globals that a board's scripts see, in place of the Linux build's.
var NativeDate = Date;
var nativePrint = print;
var hasOwn = Object.prototype.hasOwnProperty;
// As keys, the globals that are not the app's.
var ownNames = {};
var stubs = (global.$stubs = { exports: {} });
stubs.module = stubs;
global.$absent = {};
global.$tested = {};

function log(source, values) {
  var line = [];
  for (var value of values) line.push(isHandle(value) ? "" + value : value);
  nativePrint.apply(undefined, line);
  tellHost("printed", [source]);
}

function logAsApp() {
  log("app", arguments);
}

function BoardDate() {
  var given = arguments;
  if (given.length === 0) return new NativeDate(getTime() * 1000);
  if (given.length === 1) return new NativeDate(given[0]);
  return new NativeDate(given[0], given[1], given[2], given[3], given[4], given[5], given[6]);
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
  if (hasOwn.call(global, name)) return global[name];
  if (!isTested) tellHost("absent", [name]);
}

jobs.defineAbsent = function (names) {
  for (var name of names) {
    Object.defineProperty($absent, name, { get: lookUp.bind(undefined, name, false) });
    Object.defineProperty($tested, name, { get: lookUp.bind(undefined, name, true) });
  }
};

function noteOwnNames() {
  for (var name in global) ownNames[name] = 0;
}

jobs.define = function (given) {
  copyDateMethods(given.dateMethods);
  Object.assign(global, ownGlobals, eventGlobals, given.globals);
  var name;
  for (name in given.E) E[name] = given.E[name];
  for (name in given.Math) Math[name] = given.Math[name];
  // A flat string needs a stretch of the pool that the ballast never leaves.
  E.toFlatString = E.toString;
  for (name of given.refusedOfE) E[name] = refuse.bind(undefined, "E." + name);
  global.process = given.process;
  process.memory = memory;
  process.on("uncaughtException", fail);
  noteOwnNames();
};

// What the stubs export is there both as a global and as a module.
jobs.adoptStubs = function () {
  Object.assign(global, stubs.exports);
  for (var name in stubs.exports) addModule(name, stubs.exports[name]);
  noteOwnNames();
};
