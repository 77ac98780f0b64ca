import { choiceOf, flavourCountField, flavourField, flavourOf, groupFields, groupRequest, inputField, lockedValues } from '../clusters/flavours.js';
import { pageOf } from '../clusters/model.js';
import { path } from '../lib/api.js';
import { Change } from '../lib/change.js';
import { h } from '../lib/dom.js';
import { redrawAndFocus } from '../lib/redraw.js';
import { load } from '../lib/remote.js';
import { navigate } from '../lib/router.js';
import { button, command } from '../ui/controls.js';
import { choiceField, property, selectField, textField } from '../ui/fields.js';
import { formWithManifest, step } from '../ui/form-page.js';
import { namespaceChooser } from '../ui/namespaces.js';
import { empty, pageHead, pending } from '../ui/surfaces.js';
import { toast } from '../ui/toast.js';

/** @typedef {import('../clusters/flavours.js').Family} Family */
/** @typedef {import('../clusters/flavours.js').Draft} Draft */
/** @typedef {Draft & {name: string, description?: string, family?: string, kubernetes?: string, groups: (Draft & {name: string})[]}} ClusterDraft */

/** The form for a new cluster. @param {import('../lib/router.js').Visit} visit */
export function createPage({ signal, kept }) {
  const chooser = namespaceChooser(signal, { needsOne: true });
  const { namespace } = chooser;
  /** @type {ClusterDraft} */
  const draft = kept.draft ??= { name: '', inputs: {}, groups: [{ name: 'workers', inputs: {} }] };
  /** @type {import('../lib/remote.js').Remote<{items: Family[]}>} */
  const families = load(path`/namespaces/${namespace}/families`, signal, ({ items }) => items.length && change.check());

  function family() {
    const { items } = families.data;
    return items.find(({ name }) => name === draft.family) ?? items.find((item) => item.default) ?? items[0];
  }
  const change = new Change(() => ({ method: 'POST', route: path`/namespaces/${namespace}/clusters`, body: requestOf(family(), draft) }), signal);

  function done() {
    toast(`Creating ${draft.name}`);
    navigate(pageOf({ namespace, name: draft.name }));
  }

  function content() {
    if (!families.data) return h('div.card', null, pending(families));
    if (!families.data.items.length) return h('div.card', null, noFamilies(namespace));
    return formWithManifest(change, { verb: 'Create cluster', back: '/', done },
      basics(change, families.data.items, family(), draft), controlPlane(change, family(), draft), nodeGroups(change, family(), draft));
  }

  return {
    title: 'Create a cluster',
    view: () => [pageHead({ title: 'Create a cluster', parent: ['Clusters', '/'], actions: chooser.labelled() }), content()],
  };
}

const noFamilies = (namespace) => empty(
  { icon: 'catalog', title: `No profiles in ${namespace}`, text: 'Clusters are made from profiles. Choose another namespace, or ask an administrator to add them here:' },
  command(`omnebula profile build -n ${namespace} | kubectl apply -f -`));

/** @param {Family} family @param {ClusterDraft} draft */
const versionOf = ({ kubernetesVersions }, draft) => (kubernetesVersions.includes(draft.kubernetes) ? draft.kubernetes : kubernetesVersions.at(-1));

/** @param {Family} family @param {ClusterDraft} draft */
function requestOf(family, draft) {
  const { inputs: { publicNetwork, privateNetwork, ...inputs }, ...size } = choiceOf(family.controlPlaneFlavours, draft);
  return {
    name: draft.name, description: draft.description, family: family.name, kubernetes: versionOf(family, draft),
    ...size, publicNetwork, privateNetwork, inputs,
    nodeGroups: family.nodeGroupFlavours.length ? draft.groups.map((group) => groupRequest(family, group)) : [],
  };
}

/** @param {Change} change @param {Family} family @param {ClusterDraft} draft @param {boolean} ofCluster */
const openInputs = (change, family, draft, ofCluster) => flavourOf(family.controlPlaneFlavours, draft).fields
  .filter((input) => !input.locked && (input.scope === 'cluster') === ofCluster)
  .map((input) => inputField(change, '', input, draft, family));

/** @param {Change} change @param {Family[]} families @param {Family} family @param {ClusterDraft} draft */
const basics = (change, families, family, draft) => step('Cluster', families.length === 1 ? family.description : '',
  h('div.fields.pairs', null,
    textField(change, { name: 'name', label: 'Name', hint: 'Lower-case letters, digits and dashes.', ...property(draft, 'name') }),
    selectField(change, {
      name: 'kubernetes', label: 'Kubernetes version', hint: `On Talos ${family.talosVersion}.`,
      ...property(draft, 'kubernetes'), value: versionOf(family, draft), options: family.kubernetesVersions.toReversed(),
    }),
    textField(change, { name: 'description', label: 'Description', optional: true, wide: true, ...property(draft, 'description') })),
  families.length > 1 && choiceField(change, {
    name: 'family', label: 'Family', ...property(draft, 'family'), value: family.name,
    options: families.map(({ name, description }) => ({ value: name, title: name, detail: h('span.hint', null, description) })),
  }),
  h('div.fields.pairs', null, openInputs(change, family, draft, true)));

/** @param {Change} change @param {Family} family @param {ClusterDraft} draft */
function controlPlane(change, family, draft) {
  const flavour = flavourOf(family.controlPlaneFlavours, draft);
  return step('Control plane', 'The machines that run the Kubernetes API and etcd.',
    flavourField(change, '', family.controlPlaneFlavours, draft),
    h('div.fields', null, flavourCountField(change, '', flavour, draft), openInputs(change, family, draft, false)),
    lockedValues(flavour));
}

/** @param {Change} change @param {Family} family @param {ClusterDraft} draft */
function nodeGroups(change, family, { groups }) {
  function add() {
    groups.push({ name: '', inputs: {} });
    change.edited();
    redrawAndFocus(`[name="nodeGroups[${groups.length - 1}].name"]`);
  }
  const remove = (index) => () => {
    groups.splice(index, 1);
    change.edited();
    redrawAndFocus('#add-group');
  };
  return family.nodeGroupFlavours.length > 0 && step('Node groups', 'The machines that run your workloads. You can add and scale groups later.',
    groups.map((group, index) => h('div.subform.stack', { role: 'group', 'aria-label': `Node group ${index + 1}` },
      groupFields(change, `nodeGroups[${index}].`, family, group),
      button('', remove(index), { icon: 'trash', look: 'quiet small corner', label: `Remove node group ${index + 1}` }))),
    h('div', null, button('Add node group', add, { id: 'add-group', icon: 'plus' })));
}
