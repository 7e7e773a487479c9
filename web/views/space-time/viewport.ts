/** The stretch of one axis that is in view. */
export class Viewport {
  to = 0;

  constructor(
    public span: number,
    private readonly spanMin: number,
  ) {}

  get from(): number {
    return this.to - this.span;
  }

  fractionOf(value: number): number {
    return (value - this.from) / this.span;
  }

  valueAt(fraction: number): number {
    return this.from + fraction * this.span;
  }

  /** Puts `value` at `fraction` of the width. */
  place(value: number, fraction: number): void {
    this.to = value + (1 - fraction) * this.span;
  }

  /** What is at `fraction` of the width stays there. */
  zoom(factor: number, fraction: number, spanMax: number): void {
    const value = this.valueAt(fraction);
    this.span = Math.max(Math.min(this.span * factor, Math.max(spanMax, this.span)), this.spanMin);
    this.place(value, fraction);
  }

  fit(first: number, last: number): void {
    this.span = Math.max((last - first) * 1.1, this.spanMin);
    this.place((first + last) / 2, 0.5);
  }
}
