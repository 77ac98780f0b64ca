import { h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { copyButton } from './controls.js';
import { icon } from './icons.js';
import { card, notice, skeleton, yaml } from './surfaces.js';

/** @typedef {import('../lib/change.js').Change} Change */

/** What will happen, in the server's words. @param {Change} change */
export function planCard(change) {
  const { plan, problem, checking } = change;
  if (problem) return null;
  if (!plan) return checking && h('div.card', { key: 'loading' }, skeleton(2));
  return h('section.subform.stack.tight', { 'aria-label': 'What will happen', 'aria-live': 'polite', 'aria-busy': checking, class: checking && 'stale' },
    h('h3', null, sentence(plan.summary)),
    effects(plan));
}

/** @param {import('../lib/change.js').Plan} plan */
const effects = (plan) => (plan.effects?.length > 0 || plan.warnings?.length > 0) && h('ul.plan', null,
  plan.effects?.map((effect) => h('li', null, icon('arrow'), h('span.prose', null, effect))),
  plan.warnings?.map((warning) => h('li.tone-warn', null, icon('warn'), h('span.prose', null, h('span.visually-hidden', null, 'Warning: '), warning))));

/** The errors that belong to no field. It has to be drawn after the fields. @param {Change} change */
export function problemNotice(change) {
  const problem = change.unplaced ?? change.refusal;
  return problem && notice('bad', null, sentence(problem.message));
}

/** The YAML beside a form. @param {Change} change */
export function manifestCard({ plan, current, problem }) {
  const manifests = plan?.manifests;
  return card({ title: 'Manifest', actions: current && manifests && copyButton('the manifest', manifests, 'Copy') },
    manifests ? yaml(manifests, !current) : h('div.card-note', null,
      'The YAML appears here once the form is complete.', problem && h('span.source', null, sentence(problem.message))),
    h('p.card-foot', null, manifests && problem ? 'This is the last version that was valid.' : 'You can commit this to Git instead.'));
}

/** The YAML of a change, for those who ask. @param {Change} change */
export const manifestDetails = ({ plan, current, problem }) => !problem && plan?.manifests && !plan.unchanged && h('details', null,
  h('summary', null, 'Manifest, for Git'),
  card({ title: 'YAML', actions: copyButton('the manifest', plan.manifests, 'Copy') }, yaml(plan.manifests, !current)));
