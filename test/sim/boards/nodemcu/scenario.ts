import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { temporaryFolder } from "../../../support/espruino.js";

export const everySecond = (body: string) =>
  `tmr.create():alarm(1000, tmr.ALARM_AUTO, function() ${body} end)`;

export function luaScenario(code: string, duration = "10s", node = {}) {
  const nodes = [{ id: "lua", board: "NODEMCU_LUA", app: "app.lua", ...node }];
  return resolveScenario({ duration, nodes }, temporaryFolder({ "app.lua": code }));
}
