import { Change } from '../lib/change.js';
import { h, render } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { keepPainted, redraw, redrawAndFocus } from '../lib/redraw.js';
import { button } from './controls.js';
import { manifestDetails, planCard, problemNotice } from './plan.js';
import { emblem, notice } from './surfaces.js';
import { toast } from './toast.js';

/**
 * @typedef {object} ChangeDialog
 * @property {string} title
 * @property {import('./icons.js').IconName} icon
 * @property {string} verb on the button that makes the change
 * @property {string} subject the name to type if the change destroys something
 * @property {() => import('../lib/change.js').Request} request
 * @property {(change: Change) => import('../lib/dom.js').Content} [fields]
 * @property {string} done said once the change is made
 * @property {boolean} [harmless] whether the plan is not worth reading
 * @property {AbortSignal} signal the page's, with which the dialog closes
 */

/** Asks for a change, shows its plan, and makes it once the user agrees. @param {ChangeDialog} options */
export function openChangeDialog(options) {
  if (options.signal.aborted || document.querySelector('dialog[open]')) return;
  const dialog = document.createElement('dialog');
  const closed = new AbortController();
  const change = new Change(options.request, closed.signal);
  const confirmation = { typed: '' };

  const lacksConfirmation = () => Boolean(change.plan?.destructive) && confirmation.typed.trim() !== options.subject;
  const ready = () => change.current && (options.harmless || !change.plan.unchanged) && !change.applying && !lacksConfirmation();

  async function submit(event) {
    event.preventDefault();
    // A plan that is not on show yet is only fetched: the user reads it, and presses again.
    const read = ready() || options.harmless;
    await change.insist();
    if (!read || !ready()) {
      redrawAndFocus('[aria-invalid="true"], #confirmation', dialog);
    } else if (await change.apply(confirmation.typed.trim())) {
      dialog.close();
      toast(options.done);
    } else {
      confirmation.typed = '';
      redraw();
    }
  }

  const view = () => h('form', { novalidate: true, onsubmit: submit },
    h('div.dialog-head.row', null,
      emblem(options.icon, options.icon === 'trash' ? 'tone-bad' : ''),
      h('h2', { id: 'dialog-title', tabindex: -1 }, options.title)),
    h('div.dialog-body.stack', null,
      options.fields?.(change),
      !options.harmless && planCard(change),
      problemNotice(change),
      change.next && notice('idle', null, sentence(change.next.message)),
      !options.harmless && manifestDetails(change),
      change.plan?.destructive && !change.problem && confirmationField(options.subject, confirmation)),
    h('div.form-foot', null,
      button('Cancel', () => dialog.close()),
      h('button.button', { type: 'submit', class: change.plan?.destructive ? 'danger' : 'primary', 'aria-disabled': !ready() },
        change.applying ? 'Working…' : options.verb)));

  dialog.setAttribute('aria-labelledby', 'dialog-title');
  dialog.addEventListener('close', () => {
    closed.abort();
    dialog.remove();
    // The button that opened the dialog may have gone with what it deleted.
    if (document.activeElement === document.body) redrawAndFocus('h1');
  });
  options.signal.addEventListener('abort', () => dialog.close(), { signal: closed.signal });
  document.body.append(dialog);
  keepPainted(() => render(dialog, view()), closed.signal);
  dialog.showModal();
  dialog.querySelector('input:not([type="radio"], [type="checkbox"]), textarea, select')?.focus();
  change.check().then(() => {
    if (document.activeElement.id === 'dialog-title') redrawAndFocus('#confirmation', dialog);
  });
}

const confirmationField = (subject, confirmation) => h('div.field', { key: 'confirmation' },
  h('label.label', { for: 'confirmation' }, h('span', null, 'This cannot be undone. Type ', h('strong', null, subject), ' to confirm.')),
  h('input.input', {
    id: 'confirmation', name: 'confirmation', value: confirmation.typed, autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false',
    oninput({ target }) {
      confirmation.typed = target.value;
      redraw();
    },
  }));
