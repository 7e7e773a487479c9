// Listens to driftlock-order. probe.ts lists what it tells and what it can be asked.
// On Espruino a closure keeps all of its maker's variables, so each has a small maker of its own.
"use strict";
var clock, order, comparisons, readNow;
var isSending = false;
var appHandlers = [];
var handlers = [];

// The module gets a clock of its own, so that the app's readings are not taken for the module's.
function watchedClock() {
  var watched = Object.create(clock);
  watched.bounds = function () {
    var bounds = clock.bounds.apply(clock, arguments);
    tell({ kind: "clockRead" });
    return bounds;
  };
  watched.publish = function () {
    var given = arguments;
    if (isSending && given[0] !== clock.prefix + "/event/" + clock.id)
      tell({ kind: "payload", text: given[1] });
    return clock.publish.apply(clock, given);
  };
  return watched;
}

function makeHandler(fn) {
  return function () {
    var given = arguments;
    if (given[1]) tell({ kind: "received", sent: given[1], topic: given[2], stamp: given[5] });
    return fn.apply(this, given);
  };
}

// The same function must stay the same, since a pair that is given twice counts once.
function watchedHandler(fn) {
  if (appHandlers.indexOf(fn) < 0) handlers[appHandlers.push(fn) - 1] = makeHandler(fn);
  return handlers[appHandlers.indexOf(fn)];
}

function atOf(options) {
  return options ? options.at : undefined;
}

function watchOrder(event, publish, observe, subscribe) {
  order.event = function () {
    var stamp = event.apply(this, arguments);
    tell({ kind: "local", stamp: stamp, label: arguments[0], at: atOf(arguments[1]) });
    return stamp;
  };
  order.publish = function () {
    isSending = true;
    var stamp = publish.apply(this, arguments);
    isSending = false;
    if (stamp) tell({ kind: "sent", stamp: stamp, topic: arguments[0], at: atOf(arguments[2]) });
    return stamp;
  };
  order.observe = function () {
    var stamp = observe.apply(this, arguments);
    if (stamp) tell({ kind: "observed", sent: arguments[0], stamp: stamp });
    return stamp;
  };
  order.subscribe = function () {
    var given = arguments;
    if (typeof given[1] === "function") given[1] = watchedHandler(given[1]);
    return subscribe.apply(this, given);
  };
}

exports["driftlock-order"] = function (library) {
  var attach = library.attach;
  library.attach = function () {
    var given = arguments;
    if (order || !(given[0] && given[0].now)) return attach.apply(this, given);
    clock = given[0];
    given[0] = watchedClock();
    order = attach.apply(this, given);
    readNow = clock.now;
    comparisons = {
      compare: order.compare,
      compareTotal: order.compareTotal,
      compareTime: order.compareTime,
    };
    watchOrder(order.event, order.publish, order.observe, order.subscribe);
    tell({ kind: "attached", id: clock.id });
    return order;
  };
};

exports.compare = function (method, a, b) {
  return comparisons[method](a, b);
};

exports.now = function () {
  return readNow();
};
