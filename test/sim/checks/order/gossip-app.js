// Makes events, publishes, replies, subscribes causally and observes, all at random.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var last;

order.subscribe("ask/+", function (hops) {
  if (hops < 1 && Math.random() < 0.3) order.publish("ask/" + clock.id, hops + 1);
  if (Math.random() < 0.3) order.publish("news/" + clock.id, 0);
});
order.subscribe(
  "news/+",
  function () {
    if (Math.random() < 0.2) last = order.event("read");
  },
  { causal: true },
);
clock.subscribe("aside/" + clock.id, function (text) {
  order.observe(JSON.parse(text));
});

function act() {
  var choice = Math.random();
  if (choice < 0.5) last = order.event("tick");
  else if (choice < 0.65) order.publish("ask/" + clock.id, 0);
  else if (choice < 0.8) order.publish("news/" + clock.id, 0);
  else if (choice < 0.9 && last) {
    clock.publish("aside/" + "abcd"[Math.floor(Math.random() * 4)], JSON.stringify(last));
  } else if (choice > 0.94) E.reboot();
  setTimeout(act, Math.random() * 10000);
}
setTimeout(act, Math.random() * 300);
