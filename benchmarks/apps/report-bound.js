// Prints half the width of the bounds in microseconds. A call of `load` is added after the build.
var clock = require("driftlock").connect();

global.load = function (messagesPerS, bytes) {
  var text = "";
  while (text.length < bytes) text += "x";
  setInterval(function () {
    if (clock.publish("greenhouse/samples", text)) console.log("sent " + bytes);
  }, 1000 / messagesPerS);
};

setInterval(function () {
  var bounds = clock.bounds();
  if (bounds) console.log("bound " + Math.ceil((bounds.latest - bounds.earliest) * 500));
}, 250);
