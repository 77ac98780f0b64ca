import { h } from '../lib/dom.js';
import { isWebAddress, moment, plain, sentence, words } from '../lib/format.js';
import { redraw } from '../lib/redraw.js';
import { follow, load } from '../lib/remote.js';
import { addressOf, routeOf } from '../services/model.js';
import { button, copyable } from '../ui/controls.js';
import { openChangeDialog } from '../ui/dialog.js';
import { badge, toneOf } from '../ui/states.js';
import { absent, card, facts, notice, pageHead, table, timeline } from '../ui/surfaces.js';

/** @typedef {import('../services/model.js').Instance} Instance */
/** @typedef {import('../lib/remote.js').Remote<{items: {key: string, value: string}[]}>} Secrets */

const parent = ['Services', '/services'];

/** One ordered service. @param {import('../lib/router.js').Visit} visit */
export function servicePage({ params: [namespace, name], signal }) {
  const route = routeOf({ namespace, name });
  /** @type {import('../lib/remote.js').Remote<Instance>} */
  const remote = follow(`${route}/events`, signal);
  /** @type {Secrets|undefined} */
  let secrets;

  function toggleSecrets() {
    secrets = secrets ? undefined : load(`${route}/secrets`, signal);
    redraw();
  }

  const remove = () => openChangeDialog({
    title: `Delete ${name}`, icon: 'trash', verb: 'Delete service', done: `Deleting ${name}`, subject: name, signal,
    request: () => ({ method: 'DELETE', route }),
  });

  function view() {
    const instance = remote.data;
    if (!instance) return absent(name, parent, remote);
    return [
      pageHead({
        title: name, parent,
        beside: h('span', { id: 'state', role: 'status' }, badge(instance.state)),
        below: h('p.muted', null, instance.offering, instance.version && `, version ${instance.version}`),
        actions: button('Delete', remove, { icon: 'trash', look: 'destructive' }),
      }),
      instance.reason && notice(toneOf(instance.state), words(instance.reason), instance.message && sentence(instance.message)),
      h('div.columns', null,
        h('div.stack', null, endpointsCard(instance), outputsCard(instance), instance.hasSecrets && secretsCard(secrets, toggleSecrets), eventsCard(instance)),
        h('div.stack', null, detailsCard(instance), settingsCard(instance))),
    ];
  }
  return { title: name, view };
}

/** @param {Instance} instance */
const endpointsCard = ({ endpoints }) => card({ title: 'Endpoints', count: endpoints.length }, endpoints.length
  ? table('Endpoints', ['Name', 'Address', 'Ports', 'Service'], endpoints.map((endpoint) => h('tr', null,
    h('th.nowrap', { scope: 'row' }, endpoint.name, endpoint.primary && [' ', h('span.tag', null, 'primary')]),
    h('td', null, copyable(`the address of ${endpoint.name}`, addressOf(endpoint))),
    h('td.mono', null, endpoint.ports?.join(', ') ?? '–'),
    h('td.muted', null, endpoint.service, endpoint.networkingType && ` · ${endpoint.networkingType.toLowerCase()}`))))
  : h('p.card-note', null, 'The service reports no endpoint.'));

/** @param {Instance} instance */
const outputsCard = ({ outputs }) => outputs.length > 0 && card({ title: 'Outputs', count: outputs.length },
  table('Outputs', ['Name', 'Value', 'Service'], outputs.map(({ name, value, missing, service }) => h('tr', null,
    h('th.nowrap', { scope: 'row' }, name),
    h('td.value', null, value ? copyable(name, value, linked(value)) : h('span.muted', null, sentence(missing ?? 'empty'))),
    h('td.muted', null, service)))));

const linked = (value) => (isWebAddress(value) ? h('a', { href: value, target: '_blank', rel: 'noopener noreferrer' }, value) : value);

/** @param {Secrets|undefined} secrets @param {() => void} toggle */
function secretsCard(secrets, toggle) {
  const head = { title: 'Passwords', actions: button(secrets ? 'Hide' : 'Show', toggle, { icon: 'lock', look: 'small', label: `${secrets ? 'Hide' : 'Show'} the passwords` }) };
  if (secrets?.problem) return card(head, h('div.card-body', null, notice('bad', null, sentence(secrets.problem.message))));
  if (!secrets?.data) return card(head, h('p.card-body.muted.small', null, 'Generated passwords are fetched only when you ask for them.'));
  return card(head, table('Passwords', ['Name', 'Value'], secrets.data.items.map(({ key, value }) =>
    h('tr', null, h('th', { scope: 'row' }, key), h('td.value', null, copyable(key, value))))));
}

/** @param {Instance} instance */
const eventsCard = ({ events, eventsHidden }) => card({ title: 'Events' }, eventsHidden
  ? h('p.card-note', null, 'You may not list the events of this namespace.')
  : timeline(events.map(({ time, warning, reason, message }) => ({ time, tone: warning ? 'warn' : 'idle', title: words(reason), text: message })), 'Events'));

/** @param {Instance} instance */
const detailsCard = (instance) => card({ title: 'Details' }, facts([
  ['Namespace', instance.namespace],
  ['Offering', instance.offering],
  ['Version', instance.version],
  ['Offered by', instance.planNamespace],
  ['Cluster', instance.cluster],
  ['Created', moment(instance.created)],
]));

/** @param {Instance} instance */
const settingsCard = ({ parameters }) => parameters && card({ title: 'Settings' },
  facts(Object.entries(parameters).map(([key, value]) => [key, plain(value)])));
