// A battery sensor: every ten minutes it wakes, reports one stamped reading and sleeps again.
var PERIOD_MS = 600000;
var SYNC_MS_MAX = 10000;
var clock = require("driftlock").connect();
// A reading stays in flash until the broker has it, however many wakes that takes.
var outbox = require("driftlock-outbox").open(clock);

// The probe is powered from a pin, so it draws nothing during sleep.
digitalWrite(D4, 1);
var value = analogRead(D34);
// The board does not know the time yet. This stamp is converted once it does.
var stamp = getTime();

// With no gateway in reach, the reading is kept without its time, to spare the battery.
var giveUp = setTimeout(function () {
  report(null, PERIOD_MS - SYNC_MS_MAX);
}, SYNC_MS_MAX);

clock.on("sync", function () {
  clearTimeout(giveUp);
  // The sleep oscillator is a few percent off. Aiming at the next slot keeps that from adding up.
  var nextSlotMs = (Math.round(clock.now() / PERIOD_MS) + 1) * PERIOD_MS;
  report(clock.bounds(stamp), nextSlotMs - clock.now());
});

function report(at, sleepMs) {
  var wakeS = getTime() + sleepMs / 1000;
  outbox.send("readings/" + clock.id, JSON.stringify({ value: value, at: at }));
  // This waits up to 10 s for the outbox to empty.
  clock.close({ sleepMs: sleepMs }, function () {
    ESP32.deepSleep((wakeS - getTime()) * 1e6);
  });
}
