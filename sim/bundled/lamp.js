// Every board lights its lamp for the even seconds.
var clock = require("driftlock").connect();

clock.every(1000, function (scheduledMs) {
  digitalWrite(D4, scheduledMs % 2000 === 0);
});
