// What counted text calls. script.ts adds the calls.
global.$stubUs = 0;

global.$pause = function () {
  exchange('"pause",' + $stubUs + "]");
  $stubUs = 0;
};

// As `WorkMeter.sized`. A test holds the two engines to the same times.
global.$sized = function (data, characterUs, elementUs, typedUs, jsonUs, keyUs) {
  if (typeof data === "string") $us += Math.ceil(data.length * characterUs);
  else if (jsonUs) $us += data === undefined ? 0 : Math.ceil(stringify(data).length * jsonUs);
  else if (Array.isArray(data)) $us += Math.ceil(data.length * elementUs);
  else if (isTyped(data)) $us += Math.ceil(data.length * typedUs);
  // `Object.keys` would take the board's memory.
  else if (keyUs && typeof data === "object" && data) {
    for (var key in data) if (Object.prototype.hasOwnProperty.call(data, key)) $us += keyUs;
  }
  return data;
};

global.$unsized = function (data) {
  return data;
};

global.$thrown = function (value, line) {
  tellHost("thrown", [line]);
  return value;
};

global.$callback = function (value, line) {
  if (typeof value !== "function") tellHost("badCallback", [line]);
  return value;
};
