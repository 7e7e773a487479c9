// A board wakes with no time, so it takes its reading at once and dates it after the sync.
var clock = require("driftlock").connect();
var periodMs = clock.config.periodMs;
var temperatureC = require("BME280").connect(I2C1).getData().temp;
var readAt = getTime();

clock.on("sync", function () {
  var reading = { temperatureC: temperatureC, at: clock.bounds(readAt) };
  clock.publish("readings/" + clock.id, JSON.stringify(reading));
  // A moment in which a real sensor would hear its commands.
  setTimeout(sleep, 1000);
});

function sleep() {
  clock.close({ sleepMs: periodMs }, function () {
    ESP32.deepSleep(periodMs * 1000);
  });
}
