// The demo's default app. Now and then a board finds work and passes it to another, which either
// passes it on or tells the first that it is done. A few also take turns at a pump, and count its runs.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var seat = clock.config.seat;
var seats = clock.config.seats;

function after(minMs, maxMs, fn) {
  setTimeout(fn, minMs + Math.random() * (maxMs - minMs));
}

function pass(job) {
  var other = (seat + 1 + Math.floor(Math.random() * (seats - 1))) % seats;
  order.publish("job/" + other, job);
}

function findWork() {
  order.event(["door", "motion", "button"][seat % 3]);
  after(300, 600, function () {
    pass({ owner: seat });
  });
  after(4000, 9000, findWork);
}

order.subscribe("job/" + seat, function (job) {
  after(300, 800, function () {
    if (Math.random() < 0.3) pass(job);
    else if (job.owner !== seat) order.publish("done/" + job.owner, null);
  });
});

// The receipt is the event: there is nothing more to do.
order.subscribe("done/" + seat, function () {});

after(500, 3000, findWork);

function runPump(group, runs) {
  group.lock("pump", function (grant) {
    after(1000, 2000, function () {
      if (grant.held()) runs.submit(1);
      grant.release();
      after(200, 1500, function () {
        runPump(group, runs);
      });
    });
  });
}

function add(total, amount) {
  return total + amount;
}

if (clock.config.sharesPump) {
  var group = require("driftlock-group").join(order, "greenhouse");
  runPump(group, group.replicate("runs", 0, add));
}
