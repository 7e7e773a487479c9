// Two boards watch a switch each. They compare when the switches closed, not when the news came.
// The winner says so on first/<id>. If the clocks cannot prove an order, both say first/unknown.
var INCIDENT_MS = 1000;
var SWITCH = D5;
var clock = require("driftlock").connect();
var closedAtS = -Infinity;
var mine;
var theirs;

function judge() {
  if (!mine || !theirs || Math.abs(mine.earliest - theirs.earliest) > INCIDENT_MS) return;
  var evidence = JSON.stringify({ mine: mine, theirs: theirs });
  var overlap = mine.earliest <= theirs.latest && theirs.earliest <= mine.latest;
  if (overlap || mine.era !== theirs.era) clock.publish("first/unknown", evidence);
  else if (mine.latest < theirs.earliest) clock.publish("first/" + clock.id, evidence);
  mine = theirs = undefined;
}

function onClose(edge) {
  // The first edge is the one that counts, so the bounces after it are ignored here.
  if (edge.time - closedAtS < INCIDENT_MS / 1000) return;
  closedAtS = edge.time;
  // edge.time was taken in the interrupt, however late this runs. An unsynced board has no bounds.
  mine = clock.bounds(edge.time);
  clock.publish("switch/" + clock.id, JSON.stringify({ at: mine }));
  judge();
}

pinMode(SWITCH, "input_pulldown");
setWatch(onClose, SWITCH, { repeat: true, edge: "rising", debounce: 0 });

clock.subscribe("switch/+", function (text, topic) {
  if (topic === "switch/" + clock.id) return;
  theirs = JSON.parse(text).at;
  judge();
});
