import { Random } from "../../../../sim/physics/random.js";

type Rules = Record<string, { leaves: string[]; forms: string[] }>;

/** Replaces each `<name>` of a rule by one of its forms, or by a leaf once it is deep enough. */
export class Grammar {
  private readonly random: Random;

  constructor(
    private readonly rules: Rules,
    seed: number,
  ) {
    this.random = Random.fromSeed(seed);
  }

  expand(text: string, depth: number): string {
    return text.replace(/<(\w+)>/g, (whole, name) => {
      const rule = this.rules[name];
      if (!rule) return whole;
      const choices = this.random.chance(depth / 3) ? rule.forms : rule.leaves;
      const choice = choices[this.random.below(choices.length)];
      // A rule that only names another costs no depth.
      return this.expand(choice, /^<\w+>$/.test(choice) ? depth : depth - 1);
    });
  }
}
