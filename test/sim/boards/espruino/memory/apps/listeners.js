class Sensor {
  constructor(name) {
    this.name = name;
    this.readings = [];
    this.on("reading", this.keep.bind(this));
  }

  keep(reading) {
    this.readings.push(reading);
  }
}
var sensors = [];
for (var i = 0; i < 12; i++) sensors.push(new Sensor("sensor" + i));
setTimeout(function () {
  for (var sensor of sensors) sensor.emit("reading", { celsius: 20.5, at: new Date() });
}, 10);
