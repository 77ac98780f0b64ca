import { clusterActions } from '../clusters/actions.js';
import { routeOf } from '../clusters/model.js';
import { groupsCard, machinesCard } from '../clusters/tables.js';
import { topologyCard } from '../clusters/topology.js';
import { h } from '../lib/dom.js';
import { moment, sentence, words } from '../lib/format.js';
import { follow } from '../lib/remote.js';
import { button, copyable } from '../ui/controls.js';
import { badge, toneOf } from '../ui/states.js';
import { absent, card, facts, notice, pageHead, since, timeline } from '../ui/surfaces.js';

/** @typedef {import('../clusters/model.js').Cluster} Cluster */
/** @typedef {ReturnType<typeof clusterActions>} Actions */

const parent = ['Clusters', '/'];

/** One cluster. @param {import('../lib/router.js').Visit} visit */
export function clusterPage({ params: [namespace, name], signal }) {
  /** @type {import('../lib/remote.js').Remote<Cluster>} */
  const remote = follow(`${routeOf({ namespace, name })}/events`, signal);

  function view() {
    const cluster = remote.data;
    if (!cluster) return absent(name, parent, remote);
    const actions = clusterActions(cluster, signal);
    return [
      head(cluster, actions),
      blockerNotice(cluster, actions),
      h('div.columns', null,
        h('div.stack', null, topologyCard(cluster), groupsCard(cluster, actions.groups)),
        h('div.stack', null, detailsCard(cluster), historyCard(cluster))),
      machinesCard(cluster),
    ];
  }
  return { title: name, view };
}

/** @param {Cluster} cluster @param {Actions} actions */
const head = (cluster, actions) => pageHead({
  title: cluster.name,
  parent,
  beside: [
    h('span', { id: 'state', role: 'status' }, badge(cluster.state)),
    cluster.paused && h('span.tag.tone-warn', null, 'paused'),
    cluster.protected && h('span.tag', null, 'protected'),
  ],
  below: h('div.row.description', null,
    cluster.description && h('p.muted.prose', { id: 'description' }, cluster.description),
    cluster.description
      ? button('', actions.describe, { icon: 'edit', look: 'quiet small', label: 'Edit the description' })
      : button('Add a description', actions.describe, { icon: 'edit', look: 'quiet small' })),
  actions: [
    button('Kubeconfig', actions.kubeconfig, { icon: 'download', label: 'Download the kubeconfig' }),
    button('Talosconfig', actions.talosconfig, { icon: 'download', label: 'Download the talosconfig' }),
    button('Upgrade', actions.upgrade, { icon: 'upgrade' }),
    button('Recover', actions.recover, { icon: 'recover' }),
    button('Delete', actions.remove, { icon: 'trash', look: 'destructive' }),
  ],
});

/** @param {Cluster} cluster @param {Actions} actions */
function blockerNotice({ blocker, state, strays }, actions) {
  if (!blocker) return null;
  const tone = toneOf(state);
  return notice(tone, words(blocker.reason), [
    blocker.message && sentence(blocker.message),
    strays?.map(({ omniID, connected }) => h('span.source.mono', null, `Stray in Omni: ${omniID} (${connected ? 'connected' : 'disconnected'})`)),
    h('span.source', null, `${blocker.kind} ${blocker.name}`, blocker.since && [' · ', since(blocker.since, ' ago')]),
  ], tone !== 'busy' && button('Recover…', actions.recover, { icon: 'recover', look: 'small' }));
}

/** @param {import('../clusters/model.js').Versions} versions */
function versionsOf({ wanted, running = [] }) {
  const others = running.filter((version) => version !== wanted);
  return wanted ? [wanted, others.length > 0 && h('span.source', null, `${running.join(', ')} running`)] : running.join(', ');
}

/** @param {Cluster} cluster */
const detailsCard = (cluster) => card({ title: 'Details' },
  facts([
    ['Namespace', cluster.namespace],
    ['Family', cluster.family],
    ['Flavour', cluster.flavour],
    ['Kubernetes', versionsOf(cluster.kubernetes)],
    ['Talos', versionsOf(cluster.talos)],
    ['Endpoint', cluster.endpoint && copyable('the endpoint', cluster.endpoint)],
    ['In Omni', cluster.omniCluster && copyable('the name in Omni', cluster.omniCluster)],
    ['Managed by', cluster.management === 'self' && 'itself'],
    ['Created', moment(cluster.created)],
  ]));

/** @param {Cluster} cluster */
const historyCard = ({ history }) => card({ title: 'History' }, timeline(history.toReversed().map(({ time, state, change, cause }) => ({
  time, tone: toneOf(state), title: words(state), text: [change, cause].filter(Boolean).join('\n'),
})), 'History'));
