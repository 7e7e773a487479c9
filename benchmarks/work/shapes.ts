/** Small apps of different shapes. Each defines `work`, which is one handler's worth. */

/** The costs in sim/boards/work/costs.ts were fitted to these, and to the firmware's handlers. */
export const FITTED: Record<string, string> = {
  sines: `function work() { var sum = 0; for (var i = 0; i < 50; i++) sum += Math.sin(i); return sum; }`,
  "global floats": `var x = 0.5, y = 0.25, i;
    function work() { for (i = 0; i < 50; i++) { x = x * 0.999 + 0.5; y = y + x / 3.5; } }`,
  recursion: `function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    function work() { return fib(7); }`,
  "skipped branches": `var mode = 0, log = [];
    function work() {
      for (var i = 0; i < 20; i++) {
        if (mode === 1) { log.push("the first mode has begun", i * 3 + 1, Math.max(i, 4), [i, i + 1, i + 2].join()); log.shift(); }
        if (mode === 2) { log.push({ kind: "second", at: getTime(), count: i * i + 7, more: Math.min(i, 9) }); log.shift(); }
      }
    }
    global.setMode = function (value) { mode = value; };`,
  records: `function work() {
      var rows = [];
      for (var i = 0; i < 20; i++) rows.push({ id: i, at: i * 1.5, tags: [i, 2, 3] });
      return rows;
    }`,
  "typed filter": `var samples = new Float32Array(32), out = new Float32Array(32);
    function work() { for (var i = 2; i < 32; i++) out[i] = (samples[i] + samples[i - 1] + samples[i - 2]) / 3; }`,
  "bit checksum": `function work() {
      var crc = 255;
      for (var i = 0; i < 6; i++) { crc ^= i; for (var bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ 140 : crc >> 1; }
      return crc;
    }`,
  callbacks: `var values = []; for (var n = 0; n < 25; n++) values.push(n);
    function work() {
      return values.map(function (v) { return v * 2; }).filter(function (v) { return v % 3; }).reduce(function (a, b) { return a + b; }, 0);
    }`,
  "JSON of a list": `var values = []; for (var n = 0; n < 100; n++) values.push(n * 37);
    function work() { return JSON.parse(JSON.stringify(values)); }`,
  "sum of a buffer": `var samples = new Int16Array(2000);
    function work() { samples.fill(3); return E.sum(samples); }`,
};

/** These had no part in the fit. */
export const UNSEEN: Record<string, string> = {
  "PID loop": `function Pid(p, i, d) { this.p = p; this.i = i; this.d = d; this.sum = 0; this.last = 0; }
    Pid.prototype.step = function (error) {
      this.sum = E.clip(this.sum + error, -10, 10);
      var out = this.p * error + this.i * this.sum + this.d * (error - this.last);
      this.last = error;
      return out;
    };
    var pid = new Pid(1, 0.1, 0.01);
    function work() { for (var level = 0, i = 0; i < 10; i++) level += pid.step(20 - level) / 5; }`,
  "state machine": `var state = "idle", count = 0;
    function step() {
      switch (state) {
        case "idle": state = "filling"; break;
        case "filling": if (++count % 3 === 0) state = "heating"; break;
        case "heating": state = count % 2 ? "draining" : "filling"; break;
        default: state = "idle";
      }
    }
    function work() { for (var i = 0; i < 20; i++) step(); }`,
  "sentence parser": `var line = "$GPGGA,123519,4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,*47";
    function work() {
      var sum = 0, fields = line.split(",");
      for (var i = 1; i < line.indexOf("*"); i++) sum ^= line.charCodeAt(i);
      return { ok: sum === parseInt(line.substr(-2), 16), north: parseFloat(fields[2]) };
    }`,
  "median by sort": `var values = []; for (var n = 0; n < 30; n++) values.push((n * 7919) % 101);
    function work() { return values.slice().sort(function (a, b) { return a - b; })[15]; }`,
  "colour wheel": `var pixels = new Uint8ClampedArray(36), phase = 0;
    function wave(turn) { return 128 + 127 * Math.sin(turn * 2 * Math.PI); }
    function work() {
      phase += 0.01;
      for (var i = 0; i < 12; i++) pixels.set([wave(phase + i / 12), wave(phase + i / 6), wave(phase)], i * 3);
    }`,
  "text report": `function work() {
      var text = "";
      for (var i = 0; i < 20; i++) text += "sensor" + i + "=" + (i * 1.25).toFixed(2) + ";";
      return text;
    }`,
  "matrix product": `var m = [[1, 2, 3], [4, 5, 6], [7, 8, 9.5]];
    function work() {
      var out = [];
      for (var r = 0; r < 3; r++) {
        out[r] = [];
        for (var c = 0; c < 3; c++) { var s = 0; for (var k = 0; k < 3; k++) s += m[r][k] * m[k][c]; out[r][c] = s; }
      }
      return out;
    }`,
  "table of names": `var seen = {}; for (var n = 0; n < 30; n++) seen["board" + n] = n;
    function work() { var most = 0; for (var id in seen) if (seen[id] > most) most = seen[id]; return Object.keys(seen).join(); }`,
  "JSON of records": `var rows = []; for (var n = 0; n < 15; n++) rows.push({ id: "board" + n, temperature: 20 + n / 4, ok: true });
    function work() { return JSON.parse(JSON.stringify(rows)); }`,
};
