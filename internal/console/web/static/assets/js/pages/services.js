import { withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { follow } from '../lib/remote.js';
import { addressOf, pageOf } from '../services/model.js';
import { linkButton } from '../ui/controls.js';
import { blockerCell, listingView, nameCell } from '../ui/listing.js';
import { namespaceChooser } from '../ui/namespaces.js';
import { badge, toneOf, urgency } from '../ui/states.js';
import { empty, pageHead, since } from '../ui/surfaces.js';

/** @typedef {import('../services/model.js').Instance} Instance */

/** @type {import('../ui/listing.js').Listing<Instance>} */
const listing = {
  noun: 'service',
  icon: 'service',
  href: pageOf,
  searched: (s) => [s.name, s.namespace, s.state, s.offering, s.cluster, s.message, ...s.endpoints.map(addressOf)],
  columns: [
    { id: 'name', title: 'Name', order: (s) => s.name, cell: (s) => nameCell(s.name, pageOf(s)) },
    { id: 'namespace', title: 'Namespace', order: (s) => s.namespace, cell: (s) => h('span.muted', { title: s.namespace }, s.namespace) },
    { id: 'state', title: 'State', order: (s) => urgency(toneOf(s.state)), cell: (s) => badge(s.state) },
    { id: 'profile', title: 'Offering', order: (s) => s.offering, cell: (s) => s.offering },
    { id: 'version', title: 'Version', order: (s) => s.version ?? '', cell: (s) => s.version },
    { id: 'note', title: 'Blocker or endpoint', cell: note },
    { id: 'age', title: 'Age', order: (s) => -Date.parse(s.created), cell: (s) => h('span.muted', null, since(s.created)) },
  ],
};

/** @param {Instance} instance */
function note({ state, reason, message, endpoints }) {
  if (reason) return blockerCell(state, { reason, message });
  const endpoint = endpoints.find(({ primary }) => primary) ?? endpoints[0];
  return endpoint && h('span.mono.muted', null, addressOf(endpoint));
}

/** The services that have been ordered. @param {import('../lib/router.js').Visit} visit */
export function servicesPage({ signal }) {
  const chooser = namespaceChooser(signal);
  const { namespace } = chooser;
  const services = follow(withQuery('/events/services', { namespace }), signal);
  const order = (text) => linkButton(text, withQuery('/catalog', { namespace }), { icon: 'plus', look: 'primary' });
  const none = () => empty(
    { icon: 'service', title: namespace ? `No services in ${namespace}` : 'No services yet', text: 'What you order from the catalog appears here, with its endpoints.' },
    order('Browse the catalog'));
  return {
    title: 'Services',
    view: () => [
      pageHead({ title: 'Services', below: h('p.muted', null, 'What has been ordered from the catalog.'), actions: order('Order a service') }),
      listingView(listing, services, chooser, none),
    ],
  };
}
