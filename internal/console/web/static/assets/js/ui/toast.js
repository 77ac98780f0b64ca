import { h, render } from '../lib/dom.js';
import { icon } from './icons.js';

const region = document.createElement('div');
region.className = 'toasts';
region.setAttribute('aria-live', 'polite');
document.body.append(region);

/** @type {Set<{message: string, tone: 'ok'|'bad'}>} */
const shown = new Set();

/**
 * Reports how an action went. A failure stays until it is dismissed.
 * @param {string} message
 * @param {'ok'|'bad'} [tone]
 */
export function toast(message, tone = 'ok') {
  const entry = { message, tone };
  shown.add(entry);
  if (tone !== 'bad') setTimeout(() => dismiss(entry), 4000 + 40 * message.length);
  draw();
}

function dismiss(entry) {
  shown.delete(entry);
  draw();
}

function draw() {
  render(region, [...shown].map((entry) => h(`div.toast.card.tone-${entry.tone}`, { key: entry.message },
    icon(entry.tone),
    h('span', null, entry.message),
    h('button.button.quiet.small.square.push', { type: 'button', 'aria-label': 'Dismiss', onclick: () => dismiss(entry) }, icon('close')))));
}
