// The module holds these on the app's behalf.
var clock = require("driftlock").connect();
function cue(index) {
  clock.at(4e12 + index, function () {
    console.log(index);
  });
  clock.subscribe("cues/" + index, function () {});
}
for (var i = 0; i < 8; i++) cue(i);
