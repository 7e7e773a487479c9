// A long message goes out, and comes back.
var clock = require("driftlock").connect();
clock.subscribe("echo", function (text) {
  console.log(text.length);
});
clock.on("sync", function () {
  clock.publish("echo", "0123456789".repeat(140));
});
