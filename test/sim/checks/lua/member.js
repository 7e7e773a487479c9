// Stamps, locks and submits at random, as member.lua does.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var group = require("driftlock-group").join(order, "plant");

var ledger = group.replicate("ledger", { sum: 0, count: 0 }, function (state, command) {
  if (command.amount === 13) throw "unlucky";
  state.count++;
  state.sum = (state.sum * 31 + command.amount) % 1000003;
  state.by = command.by;
});

order.subscribe("news/+", function () {}, { causal: true });
clock.subscribe("aside", function (text) {
  order.observe(JSON.parse(text));
});

function hold(grant) {
  setTimeout(grant.release, Math.random() * 4000);
}

function step() {
  var choice = Math.floor(Math.random() * 5);
  if (choice === 0) order.publish("news/" + clock.id, 0);
  if (choice === 1) clock.publish("aside", JSON.stringify(order.event("tick")));
  if (choice === 2) group.lock("pump", hold, { timeoutMs: 20000 });
  if (choice > 2) {
    ledger.submit({ note: null, by: clock.id, amount: Math.floor(Math.random() * 20) });
  }
  setTimeout(step, Math.random() * 4000);
}
step();
