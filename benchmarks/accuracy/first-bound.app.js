// Logs the connection, and then the first millisecond with a narrow enough bound.
var clock = require("driftlock").connect();

clock.on("connect", function () {
  console.log("connected");
  var poll = setInterval(function () {
    var bounds = clock.bounds();
    if (!bounds || (bounds.latest - bounds.earliest) / 2 >= clock.config.boundMs) return;
    console.log("narrow");
    clearInterval(poll);
  }, 1);
});
