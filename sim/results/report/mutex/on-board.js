// Listens inside driftlock-mutex for the report. probe.ts lists what it tells.
// On Espruino a closure keeps all of its maker's variables, so each has a small maker of its own.
"use strict";
var PUBLIC_METHODS = "event publish subscribe observe compare compareTotal compareTime".split(" ");
// As in firmware/core/port.ts.
var PROTOCOL = "p";
var clock, raiseName, lamport;
var isWatching = false;

// The build renames `raise`, which is the one method of an order that apps are not told of.
function findRaise(order) {
  for (var name in order) {
    if (typeof order[name] === "function" && PUBLIC_METHODS.indexOf(name) < 0) return name;
  }
}

// Raising the clock to 0 only reads it. The probe makes no call of its own, which would take time.
function watchedRaise(raise) {
  return function (time) {
    var result;
    try {
      result = lamport = raise(time);
    } finally {
      if (time > 0) tell({ kind: "tick", lamport: lamport, isRefused: !result });
    }
    return result;
  };
}

function watchedHandler(group, fn) {
  return function () {
    tell({ kind: "frameIn", group: group, text: arguments[0] });
    var result = fn.apply(this, arguments);
    tell({ kind: "frameDone", group: group });
    return result;
  };
}

function watchedSubscribe(group, subscribe) {
  return function () {
    var given = arguments;
    given[1] = watchedHandler(group, given[1]);
    return subscribe.apply(this, given);
  };
}

function watchedPublish(publish) {
  return function () {
    var path = ("" + arguments[0]).split(clock.prefix + "-mutex/");
    if (path[0] === "" && path[1] && arguments[2] === PROTOCOL) {
      path = path[1].split("/");
      tell({ kind: "frameOut", group: path[0], to: path[1], text: arguments[1] });
    }
    return publish.apply(this, arguments);
  };
}

function watchedLock(group, lock) {
  return function () {
    tell({ kind: "locking", group: group });
    return lock.apply(this, arguments);
  };
}

function watchOnce(order) {
  if (isWatching) return;
  isWatching = true;
  order[raiseName] = watchedRaise(order[raiseName]);
  clock.publish = watchedPublish(clock.publish);
}

function watchedJoin(join) {
  return function () {
    var given = arguments;
    var subscribe = clock && clock.subscribe;
    var mutex;
    if (!subscribe || !given[0] || !given[0][raiseName]) return join.apply(this, given);
    watchOnce(given[0]);
    clock.subscribe = watchedSubscribe(given[1], subscribe);
    try {
      mutex = join.apply(this, given);
    } finally {
      clock.subscribe = subscribe;
    }
    mutex.lock = watchedLock(given[1], mutex.lock);
    tell({ kind: "started", group: given[1], lamport: lamport });
    return mutex;
  };
}

exports["driftlock-order"] = function (library) {
  var attach = library.attach;
  library.attach = function () {
    var given = arguments[0];
    var order = attach.apply(this, arguments);
    clock = clock || given;
    raiseName = raiseName || findRaise(order);
    return order;
  };
};

exports["driftlock-mutex"] = function (library) {
  library.join = watchedJoin(library.join);
};
