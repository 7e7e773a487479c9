// Boards pass coins around, and each now and then counts all the money without stopping anyone.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var group = require("driftlock-group").join(order, "bank");

var OPENING_COINS = 100;
var coins = OPENING_COINS;
var payments = 0;

var snapshots = require("driftlock-snapshot").attach(
  order,
  group,
  function () {
    return coins;
  },
  function () {
    coins++;
  },
);

function pay() {
  var to = "branch" + (1 + Math.floor(Math.random() * 3));
  if (coins > 0 && snapshots.send(to, ++payments)) coins--;
}

function report(error, cut) {
  if (error) return console.log(JSON.stringify(error));
  var total = cut.inFlight.length;
  cut.members.forEach(function (member) {
    total += member.state;
  });
  // A board that reboots opens afresh, and the cut counts the coins that went or came with that.
  var unmatched = cut.unmatchedSends - cut.unmatchedReceipts;
  if (total + unmatched !== OPENING_COINS * cut.members.length) throw "money is not conserved";
  console.log(JSON.stringify({ total: total, inFlight: cut.inFlight.length }));
}

// On the shared clock's ticks, so that payments and collections cross.
clock.every(clock.config.periodMs, function () {
  if (Math.random() < 0.3) snapshots.collect(report);
  pay();
  pay();
});
