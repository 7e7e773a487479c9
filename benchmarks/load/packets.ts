import { generate } from "mqtt-packet";

export const LOOPBACK = "127.0.0.1";

export function publishPacket(topic: string, payload: string): Buffer {
  return generate({ cmd: "publish", topic, payload, qos: 0, dup: false, retain: false });
}

export function subscribePacket(topic: string): Buffer {
  return generate({ cmd: "subscribe", messageId: 1, subscriptions: [{ topic, qos: 0 }] });
}
