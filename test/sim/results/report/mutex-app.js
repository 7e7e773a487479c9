// Two mutexes and two locks, with every way in which a request can end.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var mutexes = ["line", "yard"].map(function (name) {
  return require("driftlock-mutex").join(order, name, ["m3", "m1", "m2"]);
});

function draw(count) {
  return Math.floor(Math.random() * count);
}

function use(grant) {
  if (draw(3) === 0) grant.release();
  else setTimeout(grant.release, draw(2500));
}

function ask() {
  var options = { timeoutMs: 200 + draw(5000) };
  if (draw(2) === 0) options.onFail = function () {};
  var cancel = mutexes[draw(4) === 0 ? 1 : 0].lock(draw(3) === 0 ? "door" : "bus", use, options);
  if (draw(5) === 0) setTimeout(cancel, draw(500));
  if (draw(4) === 0) order.event("asked");
}

setInterval(ask, 1000 + draw(1000));
if (clock.id === "m3") setTimeout(clock.close, 80000);
