var ring = new Float32Array(400);
var bytes = new Uint8Array(ring.buffer);
var frames = [];
for (var i = 0; i < 12; i++) frames.push(new Int16Array(8 * i + 1));
setTimeout(function () {
  var scratch = new Float64Array(300);
  scratch[0] = bytes[0] + frames.length;
}, 10);
