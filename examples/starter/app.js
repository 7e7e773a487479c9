var clock = require("driftlock").connect();

// Every board pulses its pin at the start of each second. The bench or the scenario names the pin.
clock.every(1000, function () {
  if (clock.config.pin) digitalPulse(clock.config.pin, 1, 100);
});

clock.on("sync", function () {
  var bounds = clock.bounds();
  console.log(clock.id + " is synced to within " + (bounds.latest - bounds.earliest) / 2 + " ms");
});
