// Strings that are kept, and larger ones that last for one handler.
var lines = [];
for (var i = 0; i < 30; i++) lines.push("sensor-" + i + ": all is well in the greenhouse today");
setTimeout(function () {
  var page = "";
  lines.forEach(function (line) {
    page += "<li>" + line + "</li>";
  });
  console.log(page.toUpperCase().length);
}, 10);
