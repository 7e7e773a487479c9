// Listens to driftlock-snapshot. probe.ts lists what it tells.
// On Espruino a closure keeps all of its maker's variables, so each has a small maker of its own.
"use strict";
var stringify = JSON.stringify;
var clock;
var isClockWatched = false;
var lastSerial = 0;
// The witness's message that is being read, until the host has needed it.
var batch;

function tellBatch() {
  if (batch !== undefined) tell({ kind: "batch", text: batch });
  batch = undefined;
}

function watchedReader(fn) {
  return function () {
    batch = arguments[0];
    var result = fn.apply(this, arguments);
    batch = undefined;
    return result;
  };
}

function watchClock(subscribe) {
  isClockWatched = true;
  clock.subscribe = function () {
    var given = arguments;
    if (given[0] === clock.prefix + "/witness/" + clock.id) given[1] = watchedReader(given[1]);
    return subscribe.apply(this, given);
  };
}

function watchedGetState(group, getState) {
  return function () {
    tellBatch();
    tell({ kind: "recording", group: group });
    var state = getState.apply(this, arguments);
    tell({ kind: "recorded", group: group, state: stringify([state]) });
    return state;
  };
}

function watchedOnMessage(group, onMessage) {
  return function () {
    var given = arguments;
    tellBatch();
    tell({ kind: "received", group: group, from: given[1], data: stringify([given[0]]) });
    return onMessage.apply(this, given);
  };
}

function watchedSend(group, send) {
  return function () {
    var given = arguments;
    var isSent = send.apply(this, given);
    if (isSent) tell({ kind: "sent", group: group, to: given[0], data: stringify([given[1]]) });
    return isSent;
  };
}

function watchedOutcome(group, serial, fn) {
  return function () {
    var given = arguments;
    tell({ kind: "collected", group: group, serial: serial, error: given[0], cut: given[1] });
    return fn.apply(this, given);
  };
}

function watchedCollect(group, collect) {
  return function () {
    var given = arguments;
    var serial = ++lastSerial;
    if (typeof given[0] === "function") given[0] = watchedOutcome(group, serial, given[0]);
    var result = collect.apply(this, given);
    var timeoutMs = (given[1] || {}).timeoutMs;
    tell({ kind: "collecting", group: group, serial: serial, timeoutMs: timeoutMs });
    return result;
  };
}

exports["driftlock-order"] = function (library) {
  var attach = library.attach;
  library.attach = function () {
    clock = clock || arguments[0];
    return attach.apply(this, arguments);
  };
};

// A group subscribes as it joins, which is before the app can attach snapshots to it.
// Its name is left on a method, where it neither shows among the group's keys nor keeps it alive.
// This probe is outermost, so that method is the one that the app holds.
exports["driftlock-group"] = function (library) {
  var join = library.join;
  library.join = function () {
    if (clock && !isClockWatched) watchClock(clock.subscribe);
    var group = join.apply(this, arguments);
    group.lock.groupName = arguments[1];
    return group;
  };
};

exports["driftlock-snapshot"] = function (library) {
  var attach = library.attach;
  library.attach = function () {
    var given = arguments;
    var group = given[1] && given[1].lock && given[1].lock.groupName;
    if (typeof given[2] === "function") given[2] = watchedGetState(group, given[2]);
    if (typeof given[3] === "function") given[3] = watchedOnMessage(group, given[3]);
    var api = attach.apply(this, given);
    api.send = watchedSend(group, api.send);
    api.collect = watchedCollect(group, api.collect);
    tell({ kind: "attached", group: group, id: clock.id });
    return api;
  };
};
