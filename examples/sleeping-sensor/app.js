// A battery sensor: every ten minutes it wakes, reports one stamped reading and sleeps again.
var PERIOD_MS = 600000;
var AWAKE_MS_MAX = 20000;
var clock = require("driftlock").connect();

// The probe is powered from a pin, so it draws nothing during sleep.
digitalWrite(D4, 1);
var value = analogRead(D34);
// The board does not know the time yet. This stamp is converted once it does.
var stamp = getTime();

// With no gateway in reach, the battery matters more than one reading.
var giveUp = setTimeout(function () {
  sleep(PERIOD_MS - AWAKE_MS_MAX);
}, AWAKE_MS_MAX);

clock.on("sync", function () {
  clearTimeout(giveUp);
  clock.publish("readings/" + clock.id, JSON.stringify({ value: value, at: clock.bounds(stamp) }));
  // The sleep oscillator is a few percent off. Aiming at the next slot keeps that from adding up.
  var nextSlotMs = (Math.round(clock.now() / PERIOD_MS) + 1) * PERIOD_MS;
  sleep(nextSlotMs - clock.now());
});

function sleep(sleepMs) {
  clock.close({ sleepMs: sleepMs }, function () {
    ESP32.deepSleep(sleepMs * 1000);
  });
}
