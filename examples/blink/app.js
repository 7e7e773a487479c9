// Every board flashes its lamp at the start of each second.
var clock = require("driftlock").connect();

clock.every(1000, function () {
  digitalPulse(D4, 1, 100);
});
