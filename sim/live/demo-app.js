// The demo's default app. Now and then a board finds work and passes it to another, which either
// passes it on or tells the first that it is done.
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
