// A long list with counts by state, a search and sortable columns. Its settings live in the address.
import { h } from '../lib/dom.js';
import { naturally, plural, sentence, words } from '../lib/format.js';
import { navigate, parameter, setParameters } from '../lib/router.js';
import { icon } from './icons.js';
import { matchesSearch, nothingMatches, searchBox } from './search.js';
import { toneOf } from './states.js';
import { pending } from './surfaces.js';

/** @typedef {import('../lib/dom.js').Content} Content */

/**
 * @template {{name: string, namespace: string, state: string}} T
 * @typedef {object} Listing
 * @property {string} noun
 * @property {import('./icons.js').IconName} icon
 * @property {{id: string, title: string, cell: (item: T) => Content, order?: (item: T) => string|number}[]} columns the first names the row
 * @property {(item: T) => string} href
 * @property {(item: T) => (string|undefined)[]} searched
 */

/**
 * @template T
 * @param {Listing<T>} listing
 * @param {import('../lib/remote.js').Remote<{items: T[]}>} remote
 * @param {{namespace: string, view: () => Content}} chooser
 * @param {() => Content} none what to show if there are no items at all
 */
export function listingView(listing, remote, chooser, none) {
  const items = remote.data?.items ?? [];
  const shown = chosen(listing, items);
  const columns = listing.columns.filter(({ id }) => id !== 'namespace' || !chooser.namespace);
  const content = () => (items.length ? rows({ ...listing, columns }, shown) : none());
  return [
    items.length > 0 && tiles(listing, items),
    h('div.card', null,
      h('div.card-head.toolbar', null, chooser.view(), searchBox(listing.noun),
        h('span.muted.small.push', { role: 'status' }, shown.length < items.length && `${shown.length} of ${plural(items.length, listing.noun)}`)),
      remote.data ? content() : pending(remote)),
  ];
}

/** @param {string} name @param {string} href */
export const nameCell = (name, href) => h('a', { href, title: name }, name);

/** Says why something is not running. @param {string} state @param {{reason: string, message?: string}} cause */
export function blockerCell(state, { reason, message }) {
  if (message && toneOf(state) === 'busy') return h('span', { title: message }, sentence(message));
  return h('span.blocker', { title: message }, h('strong.truncate', null, words(reason)), message && h('span.muted.truncate', null, sentence(message)));
}

const filters = [
  { id: 'running', title: 'Running', tone: 'ok' },
  { id: 'changing', title: 'In progress', tone: 'busy' },
  { id: 'warning', title: 'Warning', tone: 'warn' },
  { id: 'failed', title: 'Failed', tone: 'bad' },
];

/** The counts, each of which is also a filter. @template T @param {Listing<T>} listing @param {T[]} items */
function tiles(listing, items) {
  const tile = (id, title, tone, picture, members, detail) => h(`button.tile.card.tone-${tone}`, {
    key: id, type: 'button', class: members.length ? '' : 'none', 'aria-pressed': parameter('state') === id,
    onclick: () => setParameters({ state: parameter('state') === id ? '' : id }),
  }, h('span.row', null, icon(picture), title), h('span.tile-count', null, members.length), h('span.tile-detail.truncate', { title: detail }, detail));

  const namespaces = new Set(items.map((item) => item.namespace));
  return h('div.tiles', { role: 'group', 'aria-label': 'Filter by state' },
    tile('', 'All', 'idle', listing.icon, items, `in ${plural(namespaces.size, 'namespace')}`),
    filters.map((filter) => {
      const members = items.filter(({ state }) => toneOf(state) === filter.tone);
      return tile(filter.id, filter.title, filter.tone, filter.tone, members, breakdown(members, items.length));
    }));
}

function breakdown(members, total) {
  const states = [...Map.groupBy(members, ({ state }) => state)].sort(([, a], [, b]) => b.length - a.length);
  if (!states.length) return 'none';
  if (['RUNNING', 'WARNING'].includes(states[0][0])) return `${Math.round((100 * members.length) / total)}% of all`;
  return states.map(([state, alike]) => `${alike.length} ${state.replace('_FAILURE', '').toLowerCase()}`).join(', ');
}

/** The items that pass the filter and the search, in the chosen order. @template T @param {Listing<T>} listing @param {T[]} items */
function chosen(listing, items) {
  const filter = filters.find(({ id }) => id === parameter('state'));
  const { column, sign } = sorting(listing);
  const compare = (a, b) => (typeof a === 'number' ? a - b : naturally(a, b));
  return items
    .filter((item) => (!filter || toneOf(item.state) === filter.tone) && matchesSearch(listing.searched(item)))
    .sort((a, b) => sign * compare(column.order(a), column.order(b)) || naturally(a.name, b.name) || naturally(a.namespace, b.namespace));
}

// By default what needs attention comes first.
function sorting({ columns }) {
  const sort = parameter('sort');
  const column = columns.find(({ id, order }) => order && id === sort.replace(/^-/, '')) ?? columns.find(({ id }) => id === 'state');
  return { column, sign: sort.startsWith('-') ? -1 : 1 };
}

/** @template T @param {Listing<T>} listing @param {T[]} items */
function rows(listing, items) {
  if (!items.length) return nothingMatches(listing.noun);
  const [first, ...others] = listing.columns;
  return h('table.listing', { 'aria-label': `${listing.noun}s` },
    h('thead', null, h('tr', null, listing.columns.map((column) => heading(column, sorting(listing))))),
    h('tbody', null, items.map((item) => h('tr', { key: listing.href(item), onclick: (event) => openRow(event, listing.href(item)) },
      h('th', { scope: 'row', class: `column-${first.id}` }, first.cell(item)),
      others.map(({ id, cell }) => h(`td.column-${id}`, null, cell(item)))))));
}

function heading(column, { column: sorted, sign }) {
  const active = column === sorted;
  return h(`th.column-${column.id}`, { scope: 'col', 'aria-sort': active ? (sign > 0 ? 'ascending' : 'descending') : undefined },
    column.order
      ? h('button.sort', { type: 'button', onclick: () => setParameters({ sort: active && sign > 0 ? `-${column.id}` : column.id }) },
        column.title, active && icon(sign > 0 ? 'up' : 'down'))
      : column.title);
}

function openRow(event, href) {
  if (!event.target.closest('a, button') && getSelection().isCollapsed) navigate(href);
}
