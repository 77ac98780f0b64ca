import { h } from '../lib/dom.js';
import { icon } from './icons.js';

/** @typedef {'ok'|'busy'|'warn'|'bad'|'idle'} Tone */

/** From what most needs attention to what least does. @type {Tone[]} */
const byUrgency = ['bad', 'warn', 'busy', 'idle', 'ok'];

/** @param {Tone} tone */
export const urgency = (tone) => byUrgency.indexOf(tone);

/** How the state of a cluster or group looks. @param {string} state @returns {Tone} */
export function toneOf(state) {
  if (state.endsWith('_FAILURE')) return 'bad';
  return { RUNNING: 'ok', WARNING: 'warn' }[state] ?? 'busy';
}

/** @param {string} state */
export const badge = (state) => h(`span.badge.tone-${toneOf(state)}`, null, icon(toneOf(state)), state);

/** How many of the wanted machines are ready. @param {{ready: number, wanted: number}} count @param {Tone} tone */
export const readiness = ({ ready, wanted }, tone) => h(`span.readiness.tone-${tone}`, { title: `${ready} of ${wanted} machines are ready` },
  h('svg.meter', { viewBox: '0 0 1 1', preserveAspectRatio: 'none', 'aria-hidden': true },
    h('rect', { height: 1, width: wanted ? Math.min(1, ready / wanted) : 0 })),
  `${ready}/${wanted}`);
