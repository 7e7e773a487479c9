// Two boards watch a switch each. They compare when the switches closed, not when the news came.
// The winner says so on first/<id>. If the clocks cannot prove an order, both say first/unknown.
var INCIDENT_MS = 1000;
var SWITCH = D5;
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var closedAtS = -Infinity;
var mine;
var theirs;

function judge() {
  // An unsynced board's stamp has no bounds, and so belongs to no incident.
  if (!mine || !theirs || !(Math.abs(mine.earliest - theirs.earliest) < INCIDENT_MS)) return;
  var evidence = JSON.stringify({ mine: mine, theirs: theirs });
  var verdict = order.compareTime(mine, theirs);
  if (verdict === "unknown") clock.publish("first/unknown", evidence);
  else if (verdict === "before") clock.publish("first/" + clock.id, evidence);
  mine = theirs = undefined;
}

function onClose(edge) {
  // The first edge is the one that counts, so the bounces after it are ignored here.
  if (edge.time - closedAtS < INCIDENT_MS / 1000) return;
  closedAtS = edge.time;
  // edge.time was taken in the interrupt, however late this runs.
  mine = order.publish("switch", "closed", { at: edge.time, qos: 1 });
  judge();
}

pinMode(SWITCH, "input_pulldown");
setWatch(onClose, SWITCH, { repeat: true, edge: "rising", debounce: 0 });

order.subscribe("switch", function (_data, stamp) {
  if (!stamp || stamp.node === clock.id) return;
  theirs = stamp;
  judge();
});
