exports.I2C1 = {};
exports.BME280 = {
  connect: function () {
    return {
      getData: function () {
        return { temp: 20 + Math.random() };
      },
    };
  },
};
