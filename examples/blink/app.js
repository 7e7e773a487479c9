// Every board flashes its lamp at the start of each second.
var clock = require("driftlock").connect();
var pins = require("driftlock-pins").attach(clock);

pins.pulseEvery(1000, D4, 100);
