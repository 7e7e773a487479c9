// Whole numbers fit in their names, unless they are floats at heart.
var counts = [];
var floored = [];
var flags = [];
for (var i = 0; i < 150; i++) {
  counts.push(i & 63);
  floored.push(Math.floor(i / 2));
  flags[i] = i % 3 === 0;
}
