import { h } from '../lib/dom.js';
import { redrawAndFocus } from '../lib/redraw.js';
import { load } from '../lib/remote.js';
import { parameter, reopen, setParameters } from '../lib/router.js';
import { session } from '../lib/session.js';
import { recall, remember } from '../lib/storage.js';
import { select } from './controls.js';
import { icon } from './icons.js';

// No namespace can have these names.
const all = '*';
const other = '…';

/**
 * The namespace that a page is about: the address's, else the last that this user chose.
 * @param {AbortSignal} signal
 * @param {{needsOne?: boolean}} [options] whether the page cannot show all namespaces at once
 */
export function namespaceChooser(signal, { needsOne = false } = {}) {
  const wanted = (parameter('namespace') || lastChoice()).replace(all, '');
  const namespace = wanted || (needsOne ? session.namespace || 'default' : '');
  /** @type {import('../lib/remote.js').Remote<{items: string[], all: boolean}>} */
  const known = load('/namespaces', signal, ({ items }) => {
    // The console's default is of no use to a tenant of another namespace.
    if (!needsOne || wanted || !items.length || items.includes(namespace)) return;
    setParameters({ namespace: items[0] });
    reopen();
  });
  let typing = false;

  function choose(value) {
    if (value === other) {
      typing = true;
      redrawAndFocus('#namespace');
      return;
    }
    remember('namespace', `${value} ${session.user}`);
    setParameters({ namespace: value });
    reopen('#namespace');
  }

  const options = () => [
    ...(needsOne ? [] : [{ value: all, label: 'All namespaces' }]),
    ...[...new Set([...(known.data?.items ?? []), namespace])].filter(Boolean).sort().map((value) => ({ value, label: value })),
    ...(known.data?.all ? [] : [{ value: other, label: 'Another namespace…' }]),
  ];

  const typed = () => h('span.adorned', { key: 'typed' }, icon('folder'), h('input.input', {
    id: 'namespace', 'aria-label': 'Namespace', placeholder: 'Name, then Enter', spellcheck: 'false', autocapitalize: 'off',
    onkeydown(event) {
      if (event.key !== 'Enter') return;
      event.preventDefault();
      choose(event.target.value.trim() || namespace || all);
    },
  }));

  const view = () => h('div.chooser', null, typing
    ? typed()
    : select({ id: 'namespace', 'aria-label': 'Namespace', value: namespace || all, oninput: ({ target }) => choose(target.value) }, options(), 'folder'));

  const labelled = () => h('div.row', null, h('label.muted.small', { for: 'namespace' }, 'Namespace'), view());

  return { namespace, view, labelled };
}

function lastChoice() {
  const [namespace, ...user] = (recall('namespace') ?? '').split(' ');
  return user.join(' ') === String(session.user) ? namespace : '';
}
