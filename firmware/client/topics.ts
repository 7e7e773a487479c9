/** MQTT's rules for topics. A broker answers a breach by closing the clock's connection. */
import mqtt from "mqtt";

const TOPIC_BYTES_MAX = 65_535;

export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

export function isFilter(filter: string): boolean {
  return (
    typeof filter === "string" &&
    filter !== "" &&
    !filter.includes("\0") &&
    byteLength(filter) <= TOPIC_BYTES_MAX &&
    mqtt.validateTopic(filter)
  );
}

export function isTopic(topic: string): boolean {
  return isFilter(topic) && !/[#+]/.test(topic);
}

export function matches(filter: string, topic: string): boolean {
  const wanted = filter.split("/");
  const levels = topic.split("/");
  const isOpenEnded = wanted.at(-1) === "#";
  if (isOpenEnded) wanted.pop();
  return (
    (isOpenEnded ? levels.length >= wanted.length : levels.length === wanted.length) &&
    wanted.every((level, index) => level === "+" || level === levels[index])
  );
}
