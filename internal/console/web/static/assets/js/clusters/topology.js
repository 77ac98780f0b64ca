import { h } from '../lib/dom.js';
import { redrawAndFocus } from '../lib/redraw.js';
import { setParameters } from '../lib/router.js';
import { icon } from '../ui/icons.js';
import { readiness, toneOf, urgency } from '../ui/states.js';
import { card, emblem } from '../ui/surfaces.js';
import { healthOf, isControlPlane } from './model.js';

/** @typedef {import('./model.js').Cluster} Cluster */

const roomyCells = 24;
const mostCells = 240;

const legend = { ok: 'Ready', busy: 'Starting', warn: 'Not ready', bad: 'Failed', idle: 'Leaving' };

const places = { OmniCluster: 'Machines registered in Omni', OpenCHAMICluster: 'Bare metal in OpenCHAMI', OpenNebulaCluster: 'OpenNebula' };

/** The picture of a cluster. The tables below it say the same in words. @param {Cluster} cluster */
export function topologyCard(cluster) {
  const machines = Map.groupBy(cluster.machines, (machine) => machine.group);
  const node = (group) => groupNode(group, machines.get(group.name) ?? []);
  const workers = cluster.groups.filter((group) => !isControlPlane(group));
  return card({ title: 'Topology' },
    h('figure.topology', null,
      uplink(cluster),
      h('div.network', null,
        networkName(cluster),
        h('div.tree', null,
          cluster.groups.filter(isControlPlane).map(node),
          h('ul.branches', null, workers.length
            ? workers.map((group) => h('li', { key: group.name }, node(group)))
            : h('li', null, h('div.node.vacant', null, 'No node groups')))))),
    h('div.card-foot.row.wrap.legend', { 'aria-hidden': true },
      Object.entries(legend).map(([tone, word]) => h('span.row', null, cell(tone), word))));
}

const named = (picture, look, title, detail, end) => h('div.row', null,
  emblem(picture, look),
  h('div.node-name', null, h('strong.truncate', { title }, title), h('span.muted.truncate', { title: detail }, detail)),
  end);

/** @param {Cluster} cluster */
function uplink({ publicNetwork, router }) {
  if (!publicNetwork && !router) return null;
  return h('div.uplink', null,
    publicNetwork && h('div.node', null, named('globe', '', publicNetwork, 'Public network')),
    router && h('div.node', null,
      named('router', router.ready ? '' : 'tone-idle', router.id === undefined ? 'Router' : `Router ${router.id}`, router.ready ? router.publicIP ?? 'Ready' : 'Not ready')));
}

/** @param {Cluster} cluster */
function networkName({ privateNetwork, publicNetwork, networks = [], infrastructure, router }) {
  const name = privateNetwork ?? networks.filter((network) => network !== publicNetwork).join(', ');
  const detail = [privateNetwork ? 'Private network' : 'Network', router?.privateIP && `gateway ${router.privateIP}`].filter(Boolean).join(' · ');
  return h('div.network-name.row', null, icon('network'),
    h('strong.truncate', null, name || places[infrastructure] || 'Machines'),
    name && h('span.muted.truncate', null, detail));
}

/** @param {import('./model.js').Group} group @param {import('./model.js').Machine[]} machines */
function groupNode(group, machines) {
  const tone = toneOf(group.state);
  const detail = [group.flavour, group.version, group.heldBack && 'held back'].filter(Boolean).join(' · ');
  return h(`div.node.tone-${tone}`, null,
    named(isControlPlane(group) ? 'controlPlane' : 'machines', '', isControlPlane(group) ? 'Control plane' : group.name, detail, readiness(group, tone)),
    cells(machines, Math.max(0, group.wanted - machines.length)));
}

const cell = (tone, props) => h(`span.cell.tone-${tone}`, props, icon(tone === 'ok' ? 'check' : tone));

/** Searches the table of machines. */
function lookUp({ name }) {
  setParameters({ q: name });
  redrawAndFocus('#search');
}

// Sick machines come first, so they are never among those left out.
function cells(machines, planned) {
  const total = machines.length + planned;
  const shown = machines.toSorted((a, b) => urgency(healthOf(a).tone) - urgency(healthOf(b).tone)).slice(0, mostCells);
  return h('div.cells', { class: total > roomyCells && 'dense', 'aria-hidden': true },
    shown.map((machine) => {
      const { tone, word } = healthOf(machine);
      return cell(tone, { key: machine.name, title: `${machine.name}: ${word}`, onclick: () => lookUp(machine) });
    }),
    Array.from({ length: Math.min(planned, mostCells - shown.length) }, () => h('span.cell.planned', { title: 'Not made yet' })),
    total > mostCells && h('span.muted', null, `and ${total - mostCells} more`));
}
