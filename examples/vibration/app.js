// Each board reads its ADXL345 on the same 50 instants a second, and publishes them in blocks.
var PERIOD_MS = 20;
var BLOCK_SAMPLES = 50;
var STROBE = D4;
var ADXL345 = { address: 0x53, rate: 0x2c, power: 0x2d, z: 0x36 };
// Half of the replies wait behind a sample, so it asks for the time eight times as often as usual.
var clock = require("driftlock").connect({ intervalMs: 2000 });
var block;

I2C1.setup({ scl: D22, sda: D21, bitrate: 400000 });
// The chip converts on its own clock. At 800 Hz, a reading is at most 1.25 ms old.
I2C1.writeTo(ADXL345.address, [ADXL345.rate, 0x0d]);
I2C1.writeTo(ADXL345.address, [ADXL345.power, 0x08]);

/** 256 counts are 1 g. */
function readZ() {
  I2C1.writeTo(ADXL345.address, ADXL345.z);
  return new Int16Array(I2C1.readFrom(ADXL345.address, 2).buffer)[0];
}

function flush() {
  clock.publish("vibration/" + clock.id, JSON.stringify(block));
  block = undefined;
}

clock.every(PERIOD_MS, function (scheduledMs) {
  // The strobe shows a scope, or the simulator, when the sample was really taken.
  digitalWrite(STROBE, 1);
  var stamp = getTime();
  var z = readZ();
  digitalWrite(STROBE, 0);

  // A missed tick ends the block, so sample i is always that of startMs + i * periodMs.
  if (block && scheduledMs !== block.startMs + block.z.length * PERIOD_MS) flush();
  if (!block) {
    block = {
      startMs: scheduledMs,
      periodMs: PERIOD_MS,
      at: clock.bounds(stamp),
      lateMsMax: 0,
      z: [],
    };
  }
  // A busy interpreter samples late, and the reader should know.
  block.lateMsMax = Math.max(block.lateMsMax, clock.now(stamp) - scheduledMs);
  if (block.z.push(z) === BLOCK_SAMPLES) flush();
});
