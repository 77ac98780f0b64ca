import { path, withQuery } from '../lib/api.js';
import { Change } from '../lib/change.js';
import { h } from '../lib/dom.js';
import { sentence, sentences, words } from '../lib/format.js';
import { load } from '../lib/remote.js';
import { navigate } from '../lib/router.js';
import { byOffering, pageOf, titleOf } from '../services/model.js';
import { linkButton } from '../ui/controls.js';
import { filled, property, selectField, textField } from '../ui/fields.js';
import { formWithManifest, step } from '../ui/form-page.js';
import { namespaceChooser } from '../ui/namespaces.js';
import { empty, notice, pageHead, pending } from '../ui/surfaces.js';
import { toast } from '../ui/toast.js';

/** @typedef {import('../services/model.js').Offer} Offer */
/** @typedef {import('../services/model.js').Parameter} Parameter */
/** @typedef {{name: string, version?: string, values: Record<string, string>}} Draft */

/** The form for a new instance of a service. @param {import('../lib/router.js').Visit} visit */
export function orderPage({ params: [planNamespace, offering], signal, kept }) {
  const chooser = namespaceChooser(signal, { needsOne: true });
  const { namespace } = chooser;
  const back = withQuery('/catalog', { namespace });
  /** @type {Draft} */
  const draft = kept.draft ??= { name: '', values: {} };
  /** @type {import('../lib/remote.js').Remote<{items: Offer[]}>} */
  const catalog = load(path`/namespaces/${namespace}/catalog`, signal, () => offer() && change.check());

  const versions = () => byOffering(catalog.data?.items ?? []).find(([o]) => o.namespace === planNamespace && o.offering === offering) ?? [];
  const offer = () => versions().find(({ version }) => version === draft.version) ?? versions()[0];
  const change = new Change(() => ({ method: 'POST', route: path`/namespaces/${namespace}/services`, body: requestOf(offer(), draft) }), signal);

  function done() {
    toast(`Ordered ${draft.name}`);
    navigate(pageOf({ namespace, name: draft.name }));
  }

  function content() {
    if (!catalog.data) return h('div.card', null, pending(catalog));
    if (!offer()) {
      return h('div.card', null, empty({ icon: 'search', tone: 'idle', title: 'Not on offer', text: `${namespace} cannot order ${offering} from ${planNamespace}.` },
        linkButton('Back to the catalog', back)));
    }
    return [
      offer().unavailable && notice('warn', 'This version is unavailable', sentence(offer().unavailable)),
      formWithManifest(change, { verb: 'Order service', back, done }, steps(change, versions(), offer(), draft)),
    ];
  }

  const view = () => [
    pageHead({
      title: `Order ${offer() ? titleOf(offer()) : offering}`, parent: ['Catalog', back],
      below: offer()?.description && h('p.muted.prose.description', null, offer().description), actions: chooser.labelled(),
    }),
    content(),
  ];
  return { title: `Order ${offering}`, view };
}

/** @param {Parameter} parameter */
const isSecret = ({ type }) => type === 'Password' || type === 'Secret';

/** @param {Offer} offer @param {Draft} draft */
function requestOf({ namespace, offering, version, parameters }, draft) {
  const valuesOf = (some) => filled(Object.fromEntries(some.map(({ key }) => [key, property(draft.values, key).value])));
  return {
    name: draft.name, planNamespace: namespace, offering, version,
    parameters: valuesOf(parameters.filter((parameter) => !isSecret(parameter))), passwords: valuesOf(parameters.filter(isSecret)),
  };
}

/** @param {Change} change @param {Offer[]} versions @param {Offer} offer @param {Draft} draft */
const steps = (change, versions, offer, draft) => [
  step('Service', offer.dedicated ? 'It gets a cluster of its own.' : 'It runs on a shared cluster.', h('div.fields.pairs', null,
    textField(change, { name: 'name', label: 'Name', hint: 'Lower-case letters, digits and dashes.', ...property(draft, 'name') }),
    selectField(change, {
      name: 'version', label: 'Version', ...property(draft, 'version'), value: offer.version,
      options: versions.map(({ version, preferred }) => ({ value: version, label: preferred ? `${version} (preferred)` : version })),
    }))),
  offer.parameters.length > 0 && step('Settings', 'What you leave empty gets the default that is shown.',
    h('div.fields.pairs', null, offer.parameters.map((parameter) => parameterField(change, parameter, draft)))),
];

/** @param {Change} change @param {Parameter} parameter @param {Draft} draft */
function parameterField(change, parameter, draft) {
  const { key, type, min, max, required, default: preset } = parameter;
  const field = {
    name: `${isSecret(parameter) ? 'passwords' : 'parameters'}.${key}`, label: parameter.name || words(key), ...property(draft.values, key),
    optional: !required && preset === undefined,
    hint: sentences(parameter.description, min !== undefined && `At least ${min}`, max !== undefined && `At most ${max}`,
      !parameter.modifiable && 'Cannot be changed later'),
  };
  if (isSecret(parameter)) return textField(change, { ...field, type: 'password', placeholder: type === 'Password' ? 'Generated for you' : '' });
  const options = parameter.options ?? (type === 'Boolean' && ['true', 'false']);
  if (options) return selectField(change, { ...field, options: [{ value: '', label: preset ? `Default (${preset})` : 'Choose…' }, ...options] });
  return textField(change, { ...field, placeholder: preset, ...(['JSON', 'Any', 'Bytes'].includes(type) && { rows: 3, wide: true }) });
}
