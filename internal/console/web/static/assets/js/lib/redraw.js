/** @type {Set<() => void>} */
const painters = new Set();
let scheduled = false;

/** Draws everything anew from its state, once for all calls of the current task. */
export function redraw() {
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    painters.forEach((paint) => paint());
  });
}

/**
 * Paints now and on every redraw, until the signal aborts.
 * @param {() => void} paint
 * @param {AbortSignal} [signal]
 */
export function keepPainted(paint, signal) {
  painters.add(paint);
  signal?.addEventListener('abort', () => painters.delete(paint));
  paint();
}

/** Redraws, and then gives the focus to the first match. @param {string} selector @param {ParentNode} [within] */
export function redrawAndFocus(selector, within = document) {
  redraw();
  queueMicrotask(() => within.querySelector(selector)?.focus());
}
