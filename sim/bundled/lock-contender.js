// Takes locks at random, and loads nothing else of driftlock-group, so that an ESP8266 has room.
var clock = require("driftlock").connect();
var group = require("driftlock-group").join(require("driftlock-order").attach(clock), "plant");

function below(limit) {
  return Math.floor(Math.random() * limit);
}

// Half of its holds end only by their holdMsMax.
function hold(grant) {
  if (below(2)) setTimeout(grant.release, below(2000));
  setTimeout(contend, 3000 + below(12000));
}

function contend() {
  group.lock(below(3) ? "pump" : "bus", hold, { holdMsMax: 2500 });
}
contend();
