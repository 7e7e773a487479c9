/**
 * One message of the witness. Equal messages and states look alike at the API, so this tells which
 * entry of the log each call is about. It judges nothing.
 */
import { NOTE } from "../../../firmware/core/group/wire.js";
import {
  type Entry,
  KIND,
  NAME,
  NOTES_ENTRIES,
  type NotesMessage,
} from "../../../firmware/core/snapshot/wire.js";

export class Batch {
  private readonly unclaimed: Entry[];

  constructor(text: string) {
    this.unclaimed = (JSON.parse(text) as NotesMessage)[NOTES_ENTRIES];
  }

  /** The first fitting note that no call has been about yet. */
  claim(name: string, fits: (entry: Entry) => boolean = () => true): Entry | undefined {
    const at = this.unclaimed.findIndex(
      (each) => each[KIND] === NOTE && each[NAME] === name && fits(each),
    );
    return at < 0 ? undefined : this.unclaimed.splice(at, 1)[0];
  }
}
