// A table goes to Storage and comes back. The text that is read stays in flash.
var storage = require("Storage");
var table = {};
for (var i = 0; i < 40; i++) table["room-number-" + i] = { target: 20.5, schedule: [6, 22] };
storage.writeJSON("table", table);
table = undefined;
setTimeout(function () {
  var text = storage.read("table");
  table = storage.readJSON("table");
  console.log(text.length);
}, 10);
