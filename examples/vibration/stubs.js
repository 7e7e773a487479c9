// An ADXL345 on I2C. The scenario shakes it through D34, whose level is the g on top of gravity.
var registers = new Uint8Array(64);
var pointer = 0;

exports.I2C1 = {
  setup: function () {},
  writeTo: function (address, data) {
    if (address !== 0x53) throw new Error("No I2C device at " + address);
    var bytes = [].concat(data);
    pointer = bytes[0];
    registers.set(bytes.slice(1), pointer);
  },
  readFrom: function (address, count) {
    var isMeasuring = registers[0x2d] & 0x08;
    var z = isMeasuring ? Math.round(256 * (1 + analogRead(D34))) : 0;
    registers.set([z & 0xff, z >> 8], 0x36);
    return new Uint8Array(registers.subarray(pointer, pointer + count));
  },
};
