// Shares the connection with the clock, and throws if an alarm misbehaves.
var clock = require("driftlock").connect();
var cancelWait;

clock.every(30000, function (scheduledMs) {
  if (clock.now() < scheduledMs) throw new Error("a tick came early");
  clock.publish("chatter/" + clock.id, String(scheduledMs));
  // In a fault no wait ends, and seven of them would fill an ESP8266.
  if (cancelWait) cancelWait();
  cancelWait = clock.whenPast(scheduledMs, function () {
    if (!(clock.bounds().earliest >= scheduledMs)) throw new Error("commit wait ended early");
  });
});

clock.subscribe("chatter/+", function (text) {
  digitalWrite(D4, Number(text) % 60000 === 0);
});
