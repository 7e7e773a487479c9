// The probe behind clock-view.ts. It keeps the clock's own methods, which an app may replace.
var status, now, bounds;

function watchedClose(close) {
  return function () {
    tell({ kind: "closing" });
    return close.apply(this, arguments);
  };
}

function onStep(byMs) {
  tell({ kind: "step", byMs: byMs });
}

function onSync() {
  tell({ kind: "sync" });
}

function watchedConnect(connect) {
  return function (overrides) {
    var clock = connect.call(this, overrides);
    if (status) return clock;
    status = clock.status;
    now = clock.now;
    bounds = clock.bounds;
    clock.close = watchedClose(clock.close);
    // The module's text counts its work, and this is none of the board's.
    var workUs = $us;
    clock.on("step", onStep);
    clock.on("sync", onSync);
    $us = workUs;
    tell({ kind: "connected", overrides: overrides });
    return clock;
  };
}

exports.driftlock = exports["driftlock-peer"] = function (library) {
  library.connect = watchedConnect(library.connect);
};

exports.read = function () {
  return { status: status(), nowMs: now(), bounds: bounds() };
};
