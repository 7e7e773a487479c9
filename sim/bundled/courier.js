// Sends numbered messages through the outbox and at QoS 1, and answers commands.
// With `config.sleeps`, it wakes for one round and sleeps again.
var ROUND_MS = 7000;
var AWAKE_MS_MAX = 4000;
var clock = require("driftlock").connect();
var outbox = require("driftlock-outbox").open(clock);
// No two messages are alike, so that a repeat cannot stand in for one that was lost.
var serial = Math.floor(Math.random() * 1e6) * 1000;

function sendRound() {
  outbox.send("reading/" + clock.id, ++serial + " °C");
  outbox.send("raw/" + clock.id, new Uint32Array([serial]));
  clock.publish("state/" + clock.id, serial, { qos: 1, retain: true }, function () {});
}

function sleep() {
  clock.close({ sleepMs: ROUND_MS }, function () {
    require("ESP8266").deepSleep(ROUND_MS * 1000);
  });
}

clock.subscribe("command/+", function (text) {
  outbox.send("done/" + clock.id, ++serial + " " + text);
});

sendRound();
if (clock.config.sleeps) {
  var giveUp = setTimeout(sleep, AWAKE_MS_MAX);
  var cancel = clock.on("sync", function () {
    cancel();
    clearTimeout(giveUp);
    sleep();
  });
} else setInterval(sendRound, ROUND_MS);
