import { h } from '../lib/dom.js';
import { redrawAndFocus } from '../lib/redraw.js';
import { linkButton } from './controls.js';
import { manifestCard, planCard, problemNotice } from './plan.js';

/** @typedef {import('../lib/dom.js').Content} Content */

/**
 * A form that makes something new, with its YAML beside it.
 * @param {import('../lib/change.js').Change} change
 * @param {{verb: string, back: string, done: () => void}} ending
 * @param {...Content} steps
 */
export function formWithManifest(change, { verb, back, done }, ...steps) {
  async function submit(event) {
    event.preventDefault();
    await change.insist();
    if (change.current && await change.apply()) done();
    else redrawAndFocus('[aria-invalid="true"]');
  }
  return h('div.columns.with-manifest', null,
    h('form.card', { novalidate: true, onsubmit: submit },
      steps,
      h('div.form-foot', null,
        problemNotice(change),
        linkButton('Cancel', back),
        h('button.button.primary', { type: 'submit', 'aria-disabled': change.applying }, change.applying ? 'Working…' : verb))),
    h('div.beside.stack', null, change.plan && planCard(change), manifestCard(change)));
}

/** A part of a form. @param {string} title @param {string} text @param {...Content} content */
export const step = (title, text, ...content) => h('section.step', { key: title, 'aria-label': title },
  h('div', null, h('h2', null, title), text && h('p.muted.small', null, text)),
  content);
