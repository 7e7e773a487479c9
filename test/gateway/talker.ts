import type { MqttClient } from "mqtt";
import { expect } from "vitest";
import { eventually } from "../support/scratch.js";

/** The board `lamp`, scripted: it asks for the time once, answers each watch, and prints on demand. */
export async function startTalker(
  site: { login(name: string): Promise<{ client: MqttClient }> },
  boot: number,
) {
  const { client } = await site.login("lamp");
  const send = (payload: string) => void client.publish("driftlock/app/lamp", payload);
  const heard: string[] = [];
  client.on("message", (_topic, payload) => {
    heard.push(String(payload));
    if (String(payload).startsWith("w")) send("d0");
    if (String(payload) === "?") send(`r1,${boot},abcd0123,0`);
  });
  await client.subscribeAsync(["driftlock/time/lamp", "driftlock/desk/lamp"]);
  client.publish("driftlock/sync/lamp", `1,${boot},1,unsynced,0,0,0,0,0,0,0,0,0,0,0,0`);
  await eventually(() => expect(heard).toContainEqual(expect.stringMatching(/^1,/)));
  return { client, heard, print: (line: string) => send(`l${line}`) };
}
