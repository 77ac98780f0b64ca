import { pageOf } from '../clusters/model.js';
import { withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { follow } from '../lib/remote.js';
import { linkButton } from '../ui/controls.js';
import { blockerCell, listingView, nameCell } from '../ui/listing.js';
import { namespaceChooser } from '../ui/namespaces.js';
import { badge, readiness, toneOf, urgency } from '../ui/states.js';
import { empty, pageHead, since } from '../ui/surfaces.js';

/** @typedef {import('../clusters/model.js').Summary} Summary */

/** @param {Summary} cluster */
const machinesOf = ({ controlPlane, workers }) => ({ ready: controlPlane.ready + workers.ready, wanted: controlPlane.wanted + workers.wanted });

/** @param {Summary} cluster */
const profileOf = ({ family, flavour }) => [family, flavour].filter(Boolean).join(' · ');

/** @type {import('../ui/listing.js').Listing<Summary>} */
const listing = {
  noun: 'cluster',
  icon: 'cluster',
  href: pageOf,
  searched: (c) => [c.name, c.namespace, c.state, c.description, profileOf(c), c.kubernetes.wanted, c.blocker?.reason, c.blocker?.message, ...(c.networks ?? [])],
  columns: [
    { id: 'name', title: 'Name', order: (c) => c.name, cell: (c) => [nameCell(c.name, pageOf(c)), c.paused && [' ', h('span.tag', null, 'paused')]] },
    { id: 'namespace', title: 'Namespace', order: (c) => c.namespace, cell: (c) => h('span.muted', { title: c.namespace }, c.namespace) },
    { id: 'state', title: 'State', order: (c) => urgency(toneOf(c.state)), cell: (c) => badge(c.state) },
    { id: 'machines', title: 'Machines', order: (c) => machinesOf(c).wanted, cell: (c) => readiness(machinesOf(c), toneOf(c.state)) },
    { id: 'version', title: 'Kubernetes', order: (c) => c.kubernetes.wanted ?? '', cell: (c) => c.kubernetes.wanted },
    { id: 'profile', title: 'Profile', order: profileOf, cell: (c) => h('span.muted', { title: profileOf(c) }, profileOf(c) || '–') },
    { id: 'note', title: 'Blocker or description', cell: note },
    { id: 'age', title: 'Age', order: (c) => -Date.parse(c.created), cell: (c) => h('span.muted', null, since(c.created)) },
  ],
};

/** @param {Summary} cluster */
function note({ blocker, description, state }) {
  if (!blocker) return description && h('span.muted', { title: description }, description);
  return blockerCell(state, blocker);
}

/** All clusters at a glance. @param {import('../lib/router.js').Visit} visit */
export function fleetPage({ signal }) {
  const chooser = namespaceChooser(signal);
  /** @type {import('../lib/remote.js').Remote<{items: Summary[]}>} */
  const fleet = follow(withQuery('/events/clusters', { namespace: chooser.namespace }), signal);
  const create = (text) => linkButton(text, withQuery('/create', { namespace: chooser.namespace }), { icon: 'plus', look: 'primary' });

  const none = () => empty({
    icon: 'cluster',
    title: chooser.namespace ? `No clusters in ${chooser.namespace}` : 'No clusters yet',
    text: 'Pick a version, networks and a flavour, and get a Kubernetes cluster.',
  }, create('Create the first cluster'));

  function totals() {
    const machines = fleet.data.items.reduce((sum, { controlPlane, workers }) => sum + controlPlane.current + workers.current, 0);
    return `${plural(fleet.data.items.length, 'cluster')} on ${plural(machines, 'machine')}`;
  }

  return {
    title: 'Clusters',
    view: () => [
      pageHead({
        title: 'Clusters',
        below: h('p.muted', null, fleet.data?.items.length ? totals() : 'Your Kubernetes clusters, and how they fare.'),
        actions: create('Create cluster'),
      }),
      listingView(listing, fleet, chooser, none),
    ],
  };
}
