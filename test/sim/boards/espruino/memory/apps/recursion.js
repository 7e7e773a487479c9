function depthOf(level, path) {
  var here = { level: level, above: path };
  return level === 0 ? 0 : 1 + depthOf(level - 1, here);
}
setTimeout(function () {
  console.log(depthOf(12));
}, 10);
