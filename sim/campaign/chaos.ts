/**
 * Draws the faults of `chaos: true`. Evenly spread faults of a middling size find little, so each
 * seed leaves some kinds out, sizes span many decades, and faults gather at boot and at the edges
 * of one another.
 */
import { Random } from "../physics/random.js";
import { CHAOS_CALM_MS, CHAOS_DRIFT_PPM_MAX, SLEW_PPM_MAX } from "../scenario/limits.js";
import { FAULT_KINDS } from "../scenario/schema.js";
import type { Fault, Scenario } from "../scenario/types.js";

/** These mean something only to boards that keep writing, or are in a group, so they are drawn apart. */
const APART_KINDS: Fault["kind"][] = [
  "torn-write",
  "gateway-restore",
  "memory-shortage",
  "unlike-reducer",
  "upgrade",
];
export const COMMON_KINDS = FAULT_KINDS.filter((kind) => !APART_KINDS.includes(kind));
const GROUP_KIND_CHANCE = 0.5;
const GROUP_FAULTS_OF_A_KIND_MAX = 2;
const FREE_MAX = 200;
const TORN_WRITES_MAX = 4;
const COUNT_MIN = 4;
const COUNT_MAX = 20;
const KIND_CHANCE = 0.7;
const AT_BOOT_CHANCE = 0.15;
const FOLLOW_CHANCE = 0.5;
const EVERY_BOARD_CHANCE = 0.25;
/** The longest wait after a boot, or after the edge of the fault that is followed. */
const SOON_MS = 10_000;
const DELAY_MS_MAX = 30_000;
const STEP_MS_MAX = 20 * 365 * 86_400_000;

/** The scenario's own faults as written, then those of chaos in order of time. */
export function faultsOf(scenario: Scenario, seed: number): Fault[] {
  return scenario.chaos
    ? [...scenario.faults, ...new Chaos(scenario, seed).draw()]
    : scenario.faults;
}

class Chaos {
  private readonly random: Random;
  private readonly count: number;
  private readonly endMs: number;
  private readonly ids: string[];
  private driftPpmLeft = CHAOS_DRIFT_PPM_MAX;

  constructor(
    private readonly scenario: Scenario,
    seed: number,
  ) {
    // Boards fork by id, and no id has a space.
    this.random = Random.fromSeed(seed).fork("chaos faults");
    this.count = COUNT_MIN + this.random.below(COUNT_MAX - COUNT_MIN + 1);
    this.endMs = Math.floor(scenario.durationMs - CHAOS_CALM_MS);
    this.ids = scenario.nodes.map((node) => node.id);
  }

  draw(): Fault[] {
    const { random } = this;
    const sureKind = this.pick(COMMON_KINDS);
    const kinds = COMMON_KINDS.filter((kind) => random.chance(KIND_CHANCE) || kind === sureKind);
    const faults: Fault[] = [];
    while (faults.length < this.count) {
      const follows = faults.length > 0 && random.chance(FOLLOW_CHANCE);
      const leader = follows ? this.pick(faults) : undefined;
      faults.push(this.fault(this.pick(kinds), this.startMs(leader), this.target(leader)));
    }
    const writers = this.idsUsing("driftlock-outbox");
    for (let left = writers.length && random.below(TORN_WRITES_MAX + 1); left > 0; left--) {
      const leader = random.chance(FOLLOW_CHANCE) ? this.pick(faults) : undefined;
      faults.push(this.fault("torn-write", this.startMs(leader), this.pick(writers)));
    }
    this.addGroupFaults(faults);
    return faults.sort((a, b) => a.atMs - b.atMs);
  }

  private idsUsing(word: string): string[] {
    return this.scenario.nodes.filter(({ app }) => app?.code.includes(word)).map(({ id }) => id);
  }

  private addGroupFaults(faults: Fault[]): void {
    const { random } = this;
    const members = this.idsUsing("driftlock-group");
    const replicas = this.idsUsing("replicate").filter((id) => members.includes(id));
    const add = (kind: Fault["kind"], id: string): void => {
      const leader = random.chance(FOLLOW_CHANCE) ? this.pick(faults) : undefined;
      faults.push(this.fault(kind, this.startMs(leader), id));
    };
    const addSome = (kind: Fault["kind"], ids: string[]): void => {
      if (ids.length === 0 || !random.chance(GROUP_KIND_CHANCE)) return;
      for (let left = random.below(GROUP_FAULTS_OF_A_KIND_MAX); left >= 0; left--) {
        add(kind, this.pick(ids));
      }
    };
    addSome("gateway-restore", members);
    addSome("memory-shortage", replicas);
    addSome("unlike-reducer", replicas);
    // A rolling upgrade, which has reached every board by the calm.
    if (replicas.length > 0 && random.chance(GROUP_KIND_CHANCE)) {
      for (const id of replicas) add("upgrade", id);
    }
  }

  private fault(kind: Fault["kind"], atMs: number, node: string | undefined): Fault {
    const onNode = { atMs, node, nodeIds: node === undefined ? this.ids : [node] };
    const roomMs = this.endMs - atMs;
    const forMs = this.lengthMs(roomMs);
    switch (kind) {
      case "reboot":
      case "upgrade":
        return { kind, ...onNode };
      case "memory-shortage": {
        const free = this.random.chance(0.5) ? this.random.below(FREE_MAX) : undefined;
        return { kind, ...onNode, free, forMs };
      }
      case "unlike-reducer":
        return { kind, ...onNode, does: this.pick(["ignore", "throw"] as const), forMs };
      case "gateway-restore": {
        const ageMs = Math.floor(atMs * this.random.next());
        // A host with no battery clock starts from the date that its copy holds, or from an older one.
        const staleMs = Math.min(ageMs + this.stepMs(), this.scenario.startMs / (2 * this.count));
        const byMs = this.random.chance(0.5) ? -Math.ceil(staleMs) : undefined;
        return { kind, atMs, ageMs, byMs, isImage: this.random.chance(0.5), forMs };
      }
      case "sleep":
        // A sleep oscillator may run at as little as half speed.
        return { kind, ...onNode, forMs: this.lengthMs(roomMs / 2) };
      case "delay": {
        const direction = this.pick(["up", "down"] as const);
        // The last delayed segment must arrive in time too.
        const byMs = this.size(0.01, Math.min(DELAY_MS_MAX, roomMs / 2));
        return { kind, ...onNode, direction, byMs, forMs: this.lengthMs(roomMs - byMs) };
      }
      case "drift": {
        const sizePpm = this.size(0.1, Math.max(this.driftPpmLeft / 2, 1));
        this.driftPpmLeft -= sizePpm;
        return { kind, ...onNode, byPpm: this.sign() * sizePpm, forMs };
      }
      case "clock-step":
        return { kind, ...onNode, byMs: this.sign() * this.stepMs() };
      case "gateway-step": {
        const stepMs = this.stepMs();
        // The host's clock stays after 1970.
        const mayGoBack = stepMs * this.count < this.scenario.startMs;
        return { kind, atMs, byMs: mayGoBack ? this.sign() * stepMs : stepMs };
      }
      case "gateway-slew":
        return { kind, atMs, byPpm: this.sign() * this.slewPpm(), forMs };
      case "gateway-stop":
      case "gateway-restart":
        return { kind, atMs, forMs };
      default:
        return { kind, ...onNode, forMs };
    }
  }

  private startMs(leader: Fault | undefined): number {
    const { random } = this;
    const lastMs = this.endMs - 1000;
    const soonMs = random.chance(0.25) ? 0 : this.size(1, SOON_MS);
    if (!leader) return random.chance(AT_BOOT_CHANCE) ? Math.round(soonMs) : random.below(lastMs);
    const edgeMs = leader.atMs + ("forMs" in leader && random.chance(0.5) ? leader.forMs : 0);
    return Math.min(Math.round(edgeMs + soonMs), lastMs);
  }

  /** A board's id, or undefined for all of them. */
  private target(leader: Fault | undefined): string | undefined {
    if (this.random.chance(EVERY_BOARD_CHANCE)) return undefined;
    return (leader && "node" in leader ? leader.node : undefined) ?? this.pick(this.ids);
  }

  /** Most are long enough to span an exchange or a timeout. */
  private lengthMs(mostMs: number): number {
    return this.size(Math.min(this.random.chance(0.25) ? 0.1 : 2000, mostMs), mostMs);
  }

  /** Half are near the sizes at which a new era begins, and at which a slew becomes a step. */
  private stepMs(): number {
    return this.random.chance(0.5) ? this.size(100, 5000) : this.size(0.01, STEP_MS_MAX);
  }

  /** Most are beyond what a crystal's rating would absorb. */
  private slewPpm(): number {
    return this.size(this.random.chance(0.25) ? 0.1 : 100, SLEW_PPM_MAX);
  }

  /** Each decade is as likely as the next. Three digits are easy to read, and to paste back. */
  private size(least: number, most: number): number {
    const size = least * (most / least) ** this.random.next();
    return Math.min(Number(size.toPrecision(3)), Math.floor(most));
  }

  private sign(): number {
    return this.pick([-1, 1]);
  }

  private pick<Choice>(choices: readonly Choice[]): Choice {
    return choices[this.random.below(choices.length)];
  }
}
