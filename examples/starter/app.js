var clock = require("driftlock").connect();
var pins = require("driftlock-pins").attach(clock);

// Every board pulses its pin at the start of each second. The bench or the scenario names the pin.
if (clock.config.pin) pins.pulseEvery(1000, clock.config.pin, 100);

clock.on("sync", function () {
  var bounds = clock.bounds();
  console.log(clock.id + " is synced to within " + (bounds.latest - bounds.earliest) / 2 + " ms");
});
