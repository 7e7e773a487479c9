// `require`, and the scripts in the interpreter's own Storage.
var nativeRequire = require;
var flash = require("Storage");
var NO_ROOM = "With their counters of work, the scripts overfill the Linux build's own Storage";
// Pins, modules and open sockets, by the simulator's number for each.
var held = (global.$held = {});
// As on a board, bytes that are not yet sent stay in the pool until the handler ends.
var unsent = "";

var socketMethods = {
  write: function (data) {
    data = "" + data;
    var result = callHost(this[ID], "write", [data]);
    unsent += data;
    return result;
  },
  end: function (data) {
    if (data !== undefined) this.write(data);
    callHost(this[ID], "end", []);
  },
};

// Members that need the board's own listeners or its own JSON.
var moduleMembers = {
  net: {
    connect: function (address, onConnect) {
      var socket = Object.create(socketMethods);
      socket.opt = address;
      socket[ID] = tellHost("connect", [address]);
      if (onConnect) socket.on("connect", onConnect);
      return (held[socket[ID]] = socket);
    },
  },
  dgram: {
    createSocket: function () {
      return tellHost("createSocket", []);
    },
  },
  Wifi: {
    // Its callback is called many times, so the reports come as events.
    ping: function (address, callback) {
      callHost(this[ID], "ping", [address]);
      this["#onpingReport"] = [callback];
    },
  },
  Storage: {
    readJSON: function (name, noExceptions) {
      var text = tellHost("readJson", [name]);
      try {
        return text === undefined ? undefined : JSON.parse(text);
      } catch (error) {
        if (!noExceptions) throw error;
      }
    },
    write: function (name, data, offset, size) {
      var isJson = data instanceof Object && data.length === undefined;
      var values = [name, isJson ? stringify(data) : data, offset, size];
      return callHost(require("Storage")[ID], "write", values);
    },
    writeJSON: function (name, data) {
      return require("Storage").write(name, tellHost("storedJson", [stringify(data)]));
    },
  },
};

jobs.store = function (file, text, offset, size) {
  if (offset === 0 && size > flash.getFree()) throw new Error(NO_ROOM);
  flash.write(file, text, offset, size);
};

function addModule(name, module) {
  Modules.addCached(name, "");
  hidden.modules[name] = module;
}

jobs.addBuiltIn = function (name, module) {
  addModule(name, Object.assign(module, moduleMembers[name]));
};

function requireModule(name) {
  if (!hidden.modules || !hidden.modules[name]) {
    var file = tellHost("require", [name]);
    if (file) Modules.addCached(name, flash.read(file));
    if (file) tellHost("loaded", [name]);
  }
  return nativeRequire(name);
}
