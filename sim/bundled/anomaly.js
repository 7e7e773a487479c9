// A busy board signals an idle one by wire. No stamp travels with the signal.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);

// Commit wait: go on only once the latest that the time may be has certainly passed.
function afterWait(bounds, fn) {
  if (clock.config.commitWait && bounds && bounds.latest) clock.whenPast(bounds.latest, fn);
  else fn();
}

if (clock.config.isBusy) {
  clock.every(1000, function () {
    order.event("stroke");
  });
  clock.every(5000, function () {
    afterWait(order.event("part done"), function () {
      digitalPulse(D4, 1, 10);
    });
  });
}

// Waiting at both ends keeps the two stamps' bounds apart, however wide they are.
setWatch(
  function () {
    afterWait(clock.bounds(), function () {
      order.event("gate opened");
    });
  },
  D5,
  { repeat: true, edge: "rising" },
);
