// A log of small objects, with floats, large numbers and text.
var log = [];
var timer = setInterval(function () {
  for (var i = 0; i < 10; i++) {
    log.push({ sequence: log.length, at: getTime(), value: i / 3, label: "reading " + log.length });
  }
  if (log.length === 60) clearInterval(timer);
}, 10);
