import { h } from '../lib/dom.js';
import { plural, sentence, words } from '../lib/format.js';
import { parameter, setParameters } from '../lib/router.js';
import { button, copyable } from '../ui/controls.js';
import { icon } from '../ui/icons.js';
import { matchesSearch, nothingMatches, searchBox } from '../ui/search.js';
import { badge, readiness, toneOf, urgency } from '../ui/states.js';
import { card, since, table } from '../ui/surfaces.js';
import { healthOf, isControlPlane } from './model.js';

/** @typedef {import('./model.js').Cluster} Cluster */
/** @typedef {import('./model.js').Group} Group */

const firstMachines = 25;

/** @param {Cluster} cluster @param {{add: () => void, scale: (group: Group) => void, remove: (group: Group) => void}} actions */
export const groupsCard = (cluster, { add, scale, remove }) => card(
  { title: 'Groups', count: cluster.groups.length, actions: button('Add node group', add, { icon: 'plus', look: 'small' }) },
  table('Groups', ['Name', 'State', 'Machines', 'Flavour', 'Kubernetes', ''], cluster.groups.map((group) => h('tr', { key: group.name },
    h('th.nowrap', { scope: 'row' }, group.name),
    h('td', null, badge(group.state)),
    h('td.nowrap', null, readiness(group, toneOf(group.state)), group.autoscaled && [' ', h('span.tag', null, 'autoscaled')]),
    h('td', null, group.flavour ?? '–'),
    h('td.nowrap', null, group.version ?? '–', group.heldBack && [' ', h('span.tag.tone-warn', null, 'held back')]),
    h('td.end', null, h('div.row', null,
      button('Scale', () => scale(group), { icon: 'scale', look: 'quiet small', label: `Scale ${group.name}` }),
      isControlPlane(group)
        ? h('span.button-gap')
        : button('', () => remove(group), { icon: 'trash', look: 'quiet small', label: `Delete ${group.name}` })))))));

/** @param {Cluster} cluster */
export function machinesCard({ machines }) {
  const head = { title: 'Machines', count: machines.length, actions: machines.length > 0 && searchBox('machine') };
  if (!machines.length) return card(head, h('p.card-note', null, 'There are no machines.'));

  const found = machines
    .filter((m) => matchesSearch([m.name, m.group, m.address, m.host, m.omniID, String(m.vmID ?? ''), healthOf(m).word]))
    .sort((a, b) => urgency(healthOf(a).tone) - urgency(healthOf(b).tone));
  if (!found.length) return card(head, nothingMatches('machine'));

  const all = parameter('machines') === 'all';
  const titles = ['Name', 'Health', 'Group', 'Kubelet', 'Address', machines.some((m) => m.host) ? 'Host' : 'VM ID', 'Omni ID', 'Age'];
  return card(head,
    table('Machines', titles, (all ? found : found.slice(0, firstMachines)).map(machineRow)),
    found.length > firstMachines && h('div.card-foot', null,
      button(all ? 'Show fewer' : `Show all ${plural(found.length, 'machine')}`, () => setParameters({ machines: all ? '' : 'all' }), { look: 'small' })));
}

/** @param {import('./model.js').Machine} machine */
function machineRow(machine) {
  const { tone, word } = healthOf(machine);
  const { problem } = machine;
  return h('tr', { key: machine.name },
    h('th.machine-name', { scope: 'row' }, machine.name, problem && h('p.hint', null, problem.message ? sentence(problem.message) : words(problem.reason))),
    h('td', null, h(`span.row.nowrap.toned.tone-${tone}`, null, icon(tone), word)),
    h('td.nowrap', null, machine.group ?? '–'),
    h('td', null, machine.version ?? '–'),
    h('td.mono', null, machine.address ?? '–'),
    h('td.mono.nowrap', null, machine.vmID ?? machine.host ?? '–'),
    h('td', null, machine.omniID ? copyable(`the Omni ID of ${machine.name}`, machine.omniID) : '–'),
    h('td.muted', null, since(machine.created)));
}
