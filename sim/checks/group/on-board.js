// Listens to driftlock-group and driftlock-mutex. probe.ts lists what it tells and can be asked.
// On Espruino a closure keeps all of its maker's variables, so each has a small maker of its own.
// A callback that the app leaves out stays out, since the module then prints the failure itself.
"use strict";
var assign = Object.assign;
var stringify = JSON.stringify;
var clock;
var isClockWatched = false;
var lastSerial = 0;
// For each grant's serial, a function that gives the module's own `held`.
var grants = {};

var DEPTH_MAX = 16;
var double = new Float64Array(1);
var halves = new Uint32Array(double.buffer);
var isOdd;
var isTooDeep;

// As spelling.ts reads it.
function textOf(value) {
  isOdd = isTooDeep = false;
  var text = write(value === undefined ? null : value, 0);
  return "[" + text + (isOdd ? ",1]" : "]");
}

function write(value, depth) {
  if (typeof value === "number" && value !== (value | 0)) return writeDouble(value);
  if (typeof value === "object" && value) return writeHolder(value, depth + 1);
  if (value !== undefined && typeof value !== "function") return stringify(value);
  isOdd = true;
  return "null";
}

function writeDouble(value) {
  double[0] = value;
  if (!isFinite(value)) isOdd = true;
  return '["\\u0000",' + halves[0] + "," + halves[1] + "]";
}

function writeHolder(holder, depth) {
  var isList = Array.isArray(holder);
  var text = "";
  if (!isList && Object.getPrototypeOf(holder) !== Object.prototype) isOdd = true;
  // It may hold itself, and many times over.
  if (depth > DEPTH_MAX) isOdd = isTooDeep = true;
  if (isTooDeep) return "null";
  for (var key of Object.keys(holder)) {
    if (holder[key] === undefined && !isList) isOdd = true;
    else
      text += (text && ",") + (isList ? "" : stringify("" + key) + ":") + write(holder[key], depth);
  }
  return isList ? "[" + text + "]" : "{" + text + "}";
}

function say(kind, about, more) {
  tell(assign({ kind: kind }, about, more));
}

function within(about, name) {
  return { module: about.module, group: about.group, name: name, serial: ++lastSerial };
}

function told(error) {
  return error === undefined || typeof error === "string" ? error : true;
}

function telling(kind, about, fn) {
  return function () {
    say(kind, about);
    return fn && fn.apply(this, arguments);
  };
}

function tellingError(kind, about, fn) {
  return function () {
    say(kind, about, { error: told(arguments[0]) });
    return fn.apply(this, arguments);
  };
}

function strongly(value) {
  return function () {
    return value;
  };
}

function watchedHeld(about, held) {
  return function () {
    var isHeld = held.apply(this, arguments);
    say("asked", about, { isHeld: isHeld });
    return isHeld;
  };
}

function watchedRelease(about, release) {
  return function () {
    say("releasing", about);
    var result = release.apply(this, arguments);
    say("released", about);
    return result;
  };
}

function watchedOnGrant(about, fn, holdMsMax) {
  return function () {
    var grant = arguments[0];
    grants[about.serial] = strongly(grant.held);
    grant.held = watchedHeld(about, grant.held);
    grant.release = watchedRelease(about, grant.release);
    grant.on("lost", telling("lost", about));
    say("granted", about, { token: grant.token, holdMsMax: holdMsMax });
    var result = fn.apply(this, arguments);
    say("returned", about);
    return result;
  };
}

function watchedLock(member, lock) {
  return function () {
    var given = arguments;
    var about = within(member, given[0]);
    var options = given[2] || {};
    if (typeof given[1] === "function") {
      given[1] = watchedOnGrant(about, given[1], options.holdMsMax);
    }
    if (typeof options.onFail === "function") {
      given[2] = assign(Object.create(options), options);
      given[2].onFail = tellingError("failed", about, options.onFail);
    }
    var cancel = lock.apply(this, given);
    say("requested", about, { timeoutMs: options.timeoutMs, hasCallback: !!options.onFail });
    return telling("cancelled", about, cancel);
  };
}

function watchedReducer(about, reducer) {
  return function () {
    var given = arguments;
    var result;
    say("applying", about, { state: textOf(given[0]), command: textOf(given[1]) });
    try {
      result = reducer.apply(this, given);
      say("applied", about, { state: textOf(result === undefined ? given[0] : result) });
    } catch (error) {
      say("threw", about, { error: told(error) });
      throw error;
    }
    return result;
  };
}

function watchedSubmit(replica, submit) {
  return function () {
    var given = arguments;
    var about = within(replica, replica.name);
    if (typeof given[1] === "function") given[1] = tellingError("answered", about, given[1]);
    var isTaken = submit.apply(this, given);
    var command = textOf(given[0]);
    say("submitted", about, { command: command, isTaken: isTaken, hasCallback: !!given[1] });
    return isTaken;
  };
}

function changeListener(about) {
  return function (state) {
    say("changed", about, { state: textOf(state) });
  };
}

// A listener of the probe's own would keep the module from printing.
function watchedOn(about, on) {
  var isListening = false;
  return function () {
    if (arguments[0] === "error" && !isListening) {
      isListening = true;
      on.call(this, "error", errorListener(about));
    }
    return on.apply(this, arguments);
  };
}

function errorListener(about) {
  return function (error) {
    say("erred", about, { error: "" + error });
  };
}

function watchedReplicate(member, replicate) {
  return function () {
    var given = arguments;
    var about = within(member, given[0]);
    if (typeof given[2] === "function") given[2] = watchedReducer(about, given[2]);
    var replica = replicate.apply(this, given);
    replica.on("change", changeListener(about));
    replica.submit = watchedSubmit(about, replica.submit);
    replica.on = watchedOn(about, replica.on);
    say("replicated", about, { state: textOf(given[1]), version: (given[3] || {}).version });
    return replica;
  };
}

// Most of a member's messages carry no operation.
function watchClock(publish) {
  isClockWatched = true;
  clock.close = telling("closing", undefined, clock.close);
  clock.publish = function () {
    var given = arguments;
    var isSent = publish.apply(this, given);
    if (given[0] === clock.prefix + "/member/" + clock.id && given[1].endsWith("]]")) {
      tell({ kind: "operation", text: given[1], isSent: !!isSent });
    }
    return isSent;
  };
}

function watchedJoin(name, join) {
  return function () {
    var given = arguments;
    var api = join.apply(this, given);
    var member = { module: name, group: given[1] };
    var options = given[2] || {};
    if (!isClockWatched) watchClock(clock.publish);
    api.lock = watchedLock(member, api.lock);
    if (name === "mutex") {
      say("joined", member, { id: clock.id, ids: options });
    } else {
      api.replicate = watchedReplicate(member, api.replicate);
      say("joined", member, { id: clock.id, leaseMs: options.leaseMs, guardMs: options.guardMs });
    }
    return api;
  };
}

exports["driftlock-order"] = function (library) {
  var attach = library.attach;
  library.attach = function () {
    clock = clock || arguments[0];
    return attach.apply(this, arguments);
  };
};

exports["driftlock-group"] = function (library) {
  library.join = watchedJoin("group", library.join);
};

exports["driftlock-mutex"] = function (library) {
  library.join = watchedJoin("mutex", library.join);
};

exports.held = function (serial) {
  var held = grants[serial]();
  return !!held && held();
};

exports.loosen = function (serial) {
  grants[serial] = weakly(grants[serial]());
};

exports.forget = function (serial) {
  delete grants[serial];
};
