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

/** Whether some topic matches both filters. */
export function overlaps(filter: string, otherFilter: string): boolean {
  const [levels, others] = [filter.split("/"), otherFilter.split("/")];
  for (let at = 0; at < Math.max(levels.length, others.length); at++) {
    const pair = [levels.at(at), others.at(at)];
    if (pair.includes("#")) return true;
    if (pair.includes(undefined) || (pair[0] !== pair[1] && !pair.includes("+"))) return false;
  }
  return true;
}
