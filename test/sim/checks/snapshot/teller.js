// The bundled bank, cut down so that a seed is cheap: it trades while chaos lasts, then leaves.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var group = require("driftlock-group").join(order, "bank");
var coins = 100;
var snapshots = require("driftlock-snapshot").attach(
  order,
  group,
  () => coins,
  () => coins++,
);

function report(error, cut) {
  if (error) return console.log(JSON.stringify(error));
  var total = cut.members.reduce((sum, member) => sum + member.state, cut.inFlight.length);
  if (total + cut.unmatchedSends - cut.unmatchedReceipts !== 100 * cut.members.length) throw "lost";
  console.log(JSON.stringify({ total: total, inFlight: cut.inFlight.length }));
}

function trade() {
  snapshots.collect(report);
  if (snapshots.send("t" + (1 + Math.floor(Math.random() * 3)), 1)) coins--;
}

setTimeout(trade, Math.random() * 8000);
setTimeout(trade, Math.random() * 20000);
setTimeout(() => clock.close(), 32000);
