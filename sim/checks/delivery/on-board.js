// Listens to the clock's messages and to driftlock-outbox. probe.ts lists what it tells.
// On Espruino a closure keeps all of its maker's variables, so each has a small maker of its own.
// A callback that the app leaves out stays out, since the module then prints the failure itself.
"use strict";
var clock, outbox;
// The outbox gets a clock of its own, so that its publishes are not taken for the app's.
var outboxClock;
var lastSerial = 0;
// The app's subscriptions, so that a pair given twice has one wrapper and still counts once.
var subscriptions = [];

function bytesOf(data) {
  if (typeof data !== "object" || data === null) return "" + data;
  var bytes = "";
  if (!data.byteLength) return bytes;
  var items = new Uint8Array(data.buffer || data, data.byteOffset || 0, data.byteLength);
  for (var index = 0; index < items.length; index++) bytes += String.fromCharCode(items[index]);
  return bytes;
}

function offer(to, given, hasCallback) {
  tell({
    kind: "offered",
    serial: ++lastSerial,
    to: to,
    topic: "" + given[0],
    payload: bytesOf(given[1]),
    hasCallback: hasCallback,
  });
  return lastSerial;
}

function returned(serial, result) {
  tell({ kind: "returned", serial: serial, isTaken: !!result });
  return result;
}

function watchedCallback(serial, fn) {
  return function () {
    var error = arguments[0];
    tell({ kind: "answered", serial: serial, error: error ? "" + error : undefined });
    return fn.apply(this, arguments);
  };
}

function watchedPublish(publish) {
  return function () {
    var given = arguments;
    var last = typeof given[2] === "function" ? 2 : 3;
    var hasCallback = typeof given[last] === "function";
    if (!hasCallback && !(given[2] && given[2].qos === 1)) return publish.apply(this, given);
    var serial = offer("publish", given, hasCallback);
    if (hasCallback) given[last] = watchedCallback(serial, given[last]);
    return returned(serial, publish.apply(this, given));
  };
}

function watchedOnClosed(fn) {
  return function () {
    tell({ kind: "closed" });
    return fn.apply(this, arguments);
  };
}

function watchedClose(close) {
  return function () {
    var given = arguments;
    if (typeof given[1] === "function") given[1] = watchedOnClosed(given[1]);
    tell({ kind: "closing" });
    return close.apply(this, given);
  };
}

function watchedHandler(fn) {
  return function () {
    tell({ kind: "handled", topic: arguments[1], payload: arguments[0] });
    return fn.apply(this, arguments);
  };
}

function watchedCancel(entry, cancel) {
  return function () {
    var index = subscriptions.indexOf(entry);
    if (index >= 0) subscriptions.splice(index, 1);
    tell({ kind: "cancelled", filter: entry.filter });
    return cancel.apply(this, arguments);
  };
}

function strongly(value) {
  return function () {
    return value;
  };
}

// The module may let a handler go with no cancel, and then so must this, where it can.
function lightly(value) {
  var get = weakly(value);
  return get() ? get : strongly(value);
}

function subscriptionOf(filter, fn) {
  for (var index = 0; index < subscriptions.length; index++) {
    var known = subscriptions[index];
    if (known.filter === filter && known.fn() === fn) return known;
  }
  var handler = lightly(watchedHandler(fn));
  subscriptions.push({ filter: filter, fn: lightly(fn), handler: handler });
  return subscriptions[subscriptions.length - 1];
}

function watchedSubscribe(subscribe) {
  return function () {
    var given = arguments;
    // A third argument marks a module's subscription.
    if (typeof given[1] !== "function" || given[2]) return subscribe.apply(this, given);
    var entry = subscriptionOf(given[0], given[1]);
    given[1] = entry.handler();
    var cancel = subscribe.apply(this, given);
    tell({ kind: "subscribed", filter: entry.filter });
    return cancel && watchedCancel(entry, cancel);
  };
}

function watchedConnect(connect) {
  return function () {
    var connected = connect.apply(this, arguments);
    if (clock) return connected;
    clock = connected;
    outboxClock = Object.create(clock);
    outboxClock.publish = clock.publish;
    clock.publish = watchedPublish(clock.publish);
    clock.close = watchedClose(clock.close);
    tell({ kind: "connected" });
    return clock;
  };
}

function watchedSend(send) {
  return function () {
    return returned(offer("outbox", arguments, false), send.apply(this, arguments));
  };
}

function watchedOpen(open) {
  return function () {
    var given = arguments;
    if (clock && given[0] === clock) given[0] = outboxClock;
    var opened = open.apply(this, given);
    if (opened === outbox) return opened;
    outbox = opened;
    outbox.send = watchedSend(outbox.send);
    tell({ kind: "outboxOpened" });
    return outbox;
  };
}

exports.driftlock = exports["driftlock-peer"] = function (library) {
  library.connect = watchedConnect(library.connect);
};

exports["driftlock-outbox"] = function (library) {
  library.open = watchedOpen(library.open);
};

exports.watchHandlers = function () {
  clock.subscribe = watchedSubscribe(clock.subscribe);
};
