/** Turns a pointer and a wheel into the diagram's actions. Places are pixels of the canvas. */
export interface Gestures {
  hover(xPx: number, yPx: number): void;
  click(xPx: number, yPx: number): void;
  pan(byPx: number): void;
  zoom(factor: number, xPx: number): void;
}

/** A press that moves less than this is a click. */
const SLOP_PX = 4;
const WHEEL_PX_PER_DOUBLING = 150;

export function watchGestures(canvas: HTMLCanvasElement, on: Gestures): void {
  let press: { xPx: number; isDrag: boolean } | undefined;

  canvas.addEventListener("pointerdown", ({ button, offsetX, pointerId }) => {
    if (button !== 0) return;
    press = { xPx: offsetX, isDrag: false };
    canvas.setPointerCapture(pointerId);
  });
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    if (press === undefined) return on.hover(offsetX, offsetY);
    if (!press.isDrag && Math.abs(offsetX - press.xPx) < SLOP_PX) return;
    on.pan(press.xPx - offsetX);
    press = { xPx: offsetX, isDrag: true };
  });
  canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
    if (press?.isDrag === false) on.click(offsetX, offsetY);
  });
  canvas.addEventListener("lostpointercapture", () => {
    press = undefined;
  });
  canvas.addEventListener("pointerleave", () => on.hover(-Infinity, -Infinity));

  // A plain wheel still scrolls the page. A touchpad's pinch arrives with Ctrl.
  canvas.addEventListener("wheel", (event) => {
    const { deltaX, deltaY, offsetX } = event;
    if (event.ctrlKey || event.metaKey) on.zoom(2 ** (deltaY / WHEEL_PX_PER_DOUBLING), offsetX);
    else if (Math.abs(deltaX) > Math.abs(deltaY)) on.pan(deltaX);
    else return;
    event.preventDefault();
  });
}
