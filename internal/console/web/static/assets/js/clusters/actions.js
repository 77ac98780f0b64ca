// What can be done to a cluster. Each change is a dialog that shows the server's plan first.
import { call, path, save } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { plural, sentence, sentences } from '../lib/format.js';
import { openChangeDialog } from '../ui/dialog.js';
import { asCount, checklistField, countField, property, selectField, textField } from '../ui/fields.js';
import { toast } from '../ui/toast.js';
import { fixesCount, flavourField, flavourOf, groupFields, groupRequest } from './flavours.js';
import { healthOf, isControlPlane, routeOf } from './model.js';

/** @typedef {import('./model.js').Cluster} Cluster */
/** @typedef {import('./model.js').Group} Group */
/** @typedef {Omit<import('../ui/dialog.js').ChangeDialog, 'subject'|'signal'>} Dialog */

/** @param {Cluster} cluster @param {AbortSignal} signal */
export function clusterActions(cluster, signal) {
  const reporting = (act) => (...values) => act(...values).catch((problem) => signal.aborted || toast(sentence(problem.message), 'bad'));
  const asking = (prepare) => reporting(async (group) => openChangeDialog({ ...await prepare(cluster, group), subject: cluster.name, signal }));
  return {
    describe: asking(describe),
    upgrade: asking(upgrade),
    recover: asking(recover),
    remove: asking(remove),
    groups: { add: asking(addGroup), scale: asking(scale), remove: asking(removeGroup) },
    kubeconfig: reporting(() => download(cluster, 'kubeconfig')),
    talosconfig: reporting(() => download(cluster, 'talosconfig')),
  };
}

async function download(cluster, what) {
  const { fileName, content, notes = [] } = await call(`${routeOf(cluster)}/${what}`);
  save(fileName, content);
  toast([`Saved ${fileName}.`, ...notes].join(' '));
}

/** @param {Cluster} cluster @returns {Promise<import('./flavours.js').Family|undefined>} */
async function familyOf({ namespace, family }) {
  return family && (await call(path`/namespaces/${namespace}/families`)).items.find(({ name }) => name === family);
}

/** @param {Cluster} cluster @returns {Dialog} */
function describe(cluster) {
  const draft = { description: cluster.description ?? '' };
  return {
    title: `Describe ${cluster.name}`, icon: 'edit', verb: 'Save', done: 'Saved the description', harmless: true,
    request: () => ({ method: 'PUT', route: `${routeOf(cluster)}/description`, body: draft }),
    fields: (change) => textField(change, { name: 'description', label: 'Description', rows: 4, hint: 'What it is for, and whom to ask.', ...property(draft, 'description') }),
  };
}

/** @param {Cluster} cluster @returns {Promise<Dialog>} */
async function addGroup(cluster) {
  const family = await familyOf(cluster);
  const draft = { name: '', inputs: {} };
  const offered = family?.nodeGroupFlavours.length > 0;
  return {
    title: `Add a node group to ${cluster.name}`, icon: 'plus', verb: 'Add node group', done: 'Adding the node group',
    // Without a family there is nothing to choose, and the server says what to do instead.
    request: () => ({ method: 'POST', route: `${routeOf(cluster)}/nodegroups`, body: offered ? groupRequest(family, draft) : { name: 'workers' } }),
    fields: (change) => offered && groupFields(change, '', family, draft),
  };
}

/** @param {Cluster} cluster @param {Group} group @returns {Promise<Dialog>} */
async function scale(cluster, group) {
  const family = await familyOf(cluster);
  const flavours = (isControlPlane(group) ? family?.controlPlaneFlavours : family?.nodeGroupFlavours) ?? [];
  const draft = { count: group.wanted, flavour: group.flavour };
  const offered = flavours.some(({ name }) => name === group.flavour);
  const counted = () => !offered || (!group.autoscaled && !fixesCount(flavourOf(flavours, draft)));
  return {
    title: `Scale ${isControlPlane(group) ? 'the control plane' : group.name} of ${cluster.name}`, icon: 'scale', verb: 'Scale', done: `Scaling ${group.name}`,
    request: () => ({
      method: 'POST', route: `${routeOf(cluster)}/scale`,
      body: { group: group.name, count: counted() ? asCount(draft.count) : undefined, flavour: draft.flavour === group.flavour && counted() ? undefined : draft.flavour },
    }),
    fields: (change) => [
      counted() && countField(change, {
        name: 'count', label: 'Machines', hint: `It has ${plural(group.current, 'machine')} now.`, ...property(draft, 'count'),
        ...(isControlPlane(group) && { min: 1, step: 2 }),
      }),
      offered && flavours.length > 1 && flavourField(change, '', flavours, draft),
    ],
  };
}

/** @param {Cluster} cluster @returns {Promise<Dialog>} */
async function upgrade(cluster) {
  const choices = await call(`${routeOf(cluster)}/upgrade`);
  const held = new Set(choices.held);
  const draft = { kubernetes: held.size ? '' : choices.kubernetes[0], talos: '' };
  const workers = cluster.groups.filter((group) => !isControlPlane(group));

  function versionField(change, name, label) {
    const note = choices[`${name}Note`];
    const hint = !choices[name].length && sentences(sentence(note ?? 'no newer version is on offer'));
    const field = { name, label, hint, ...property(draft, name) };
    const stay = cluster[name].wanted ? `Stay on ${cluster[name].wanted}` : 'Stay as it is';
    if (!cluster.family || note) return textField(change, { ...field, placeholder: stay, suggestions: choices[name] });
    return selectField(change, { ...field, options: [{ value: '', label: stay }, ...choices[name]] });
  }
  return {
    title: `Upgrade ${cluster.name}`, icon: 'upgrade', verb: 'Upgrade', done: `Upgrading ${cluster.name}`,
    request: () => ({
      method: 'POST', route: `${routeOf(cluster)}/upgrade`,
      body: { ...draft, hold: [...held].filter((name) => !choices.held.includes(name)), release: choices.held.filter((name) => !held.has(name)) },
    }),
    fields: (change) => [
      h('div.fields', null, versionField(change, 'kubernetes', 'Kubernetes'), versionField(change, 'talos', 'Talos')),
      workers.length > 0 && checklistField(change, {
        name: 'hold', label: 'Hold back', value: held, hint: 'A group that is held back keeps its Kubernetes version until you clear its box.',
        options: workers.map(({ name, version }) => ({ value: name, label: [name, h('span.muted.small', null, version)] })),
      }),
    ],
  };
}

/** @param {Cluster} cluster @returns {Dialog} */
function recover(cluster) {
  const chosen = { machines: new Set(), strays: new Set() };
  const some = (change, name, label, hint, options) => options.length > 0 && checklistField(change, { name, label, hint, options, value: chosen[name] });
  const option = (value, note) => ({ value, label: [value, h('span.muted.small', null, note)] });
  return {
    title: `Recover ${cluster.name}`, icon: 'recover', verb: 'Recover', done: `Recovering ${cluster.name}`,
    request: () => ({ method: 'POST', route: `${routeOf(cluster)}/recover`, body: { machines: [...chosen.machines], strays: [...chosen.strays] } }),
    fields: (change) => [
      some(change, 'machines', 'Replace only these machines', 'Choose none, and the plan says what is best.',
        cluster.machines.filter((machine) => !machine.ready).map((machine) => option(machine.name, healthOf(machine).word))),
      some(change, 'strays', 'Remove only these strays', 'Omni wipes a stray that is connected.',
        (cluster.strays ?? []).map(({ omniID, connected }) => option(omniID, connected ? 'Connected' : 'Disconnected'))),
    ],
  };
}

/** @param {Cluster} cluster @param {Group} group @returns {Dialog} */
const removeGroup = (cluster, group) => ({
  title: `Delete ${group.name} of ${cluster.name}`, icon: 'trash', verb: 'Delete node group', done: `Deleting ${group.name}`,
  request: () => ({ method: 'DELETE', route: routeOf(cluster) + path`/nodegroups/${group.name}` }),
});

/** @param {Cluster} cluster @returns {Dialog} */
const remove = (cluster) => ({
  title: `Delete ${cluster.name}`, icon: 'trash', verb: 'Delete cluster', done: `Deleting ${cluster.name}`,
  request: () => ({ method: 'DELETE', route: routeOf(cluster) }),
});
