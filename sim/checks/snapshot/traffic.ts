/**
 * Listens to one boot's traffic with the witness. Equal messages and states look alike at the API,
 * so this tells which entry of the log each call is about. It judges nothing.
 */
import type { Clock } from "../../../firmware/core/api.js";
import {
  type Entry,
  KIND,
  MEMBER_TOPIC,
  type MemberMessage,
  NAME,
  NOTE,
  WITNESS_TOPIC,
  type WitnessMessage,
} from "../../../firmware/core/group/wire.js";
import { MESSAGE_NOTE } from "../../../firmware/core/snapshot/wire.js";

type MessageListener = (group: string, sequence: number, stamp: number) => void;

export class Traffic {
  /** Each hears every sending of an app's message, repeats too. */
  readonly onMessageSent: MessageListener[] = [];
  private batch: string | undefined;
  private unclaimed: Entry[] | undefined;

  constructor(clock: Clock) {
    const { publish, subscribe } = clock;
    const memberTopic = clock.prefix + MEMBER_TOPIC + clock.id;
    clock.publish = (topic, text, ...rest) => {
      if (topic === memberTopic && text.includes(MESSAGE_NOTE)) this.sent(JSON.parse(text));
      return publish(topic, text, ...rest);
    };
    clock.subscribe = (filter, fn) => {
      if (filter !== clock.prefix + WITNESS_TOPIC + clock.id) return subscribe(filter, fn);
      subscribe(filter, (text, topic) => {
        this.batch = text;
        this.unclaimed = undefined;
        fn(text, topic);
      });
    };
  }

  /** The first fitting note of the latest batch that no call has been about yet. */
  claim(name: string, fits: (entry: Entry) => boolean = () => true): Entry | undefined {
    const entries = (this.unclaimed ??= this.batch
      ? (JSON.parse(this.batch) as WitnessMessage)[9]
      : []);
    const at = entries.findIndex(
      (each) => each[KIND] === NOTE && each[NAME] === name && fits(each),
    );
    return at < 0 ? undefined : entries.splice(at, 1)[0];
  }

  private sent([, group, , , , , , stamp, operation]: MemberMessage): void {
    if (operation === 0 || operation[1] !== NOTE || operation[2] !== MESSAGE_NOTE) return;
    for (const listener of this.onMessageSent) listener(group, operation[0], stamp);
  }
}
