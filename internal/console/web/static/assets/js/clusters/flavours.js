// The part of a form that a profile generates: a flavour, a count, and the inputs that the flavour leaves open.
import { h } from '../lib/dom.js';
import { plain, plural, sentences, words } from '../lib/format.js';
import { asCount, choiceField, countField, filled, property, selectField, textField } from '../ui/fields.js';
import { icon } from '../ui/icons.js';

/**
 * @typedef {{name: string, description?: string, type: string, scope?: string, required?: boolean, default?: unknown,
 *   min?: unknown, max?: unknown, enum?: unknown[], locked?: boolean}} Input
 * @typedef {{name: string, description?: string, count: number, minCount: number, maxCount: number, fields: Input[]}} Flavour
 * @typedef {{name: string, description?: string, kubernetesVersions: string[], talosVersion: string, default?: boolean,
 *   networks?: string[], networksPartial?: boolean, controlPlaneFlavours: Flavour[], nodeGroupFlavours: Flavour[]}} Family
 *
 * What the user has entered for the control plane or a group. Values survive a change of flavour.
 * @typedef {{flavour?: string, count?: string, inputs: Record<string, string>}} Draft
 *
 * @typedef {import('../lib/change.js').Change} Change
 */

/** @param {Flavour[]} flavours @param {{flavour?: string}} draft */
export const flavourOf = (flavours, draft) => flavours.find(({ name }) => name === draft.flavour) ?? flavours[0];

/** @param {Flavour} flavour */
export const fixesCount = (flavour) => flavour.minCount === flavour.maxCount;

/** The draft as part of a request, without what its flavour would refuse. @param {Flavour[]} flavours @param {Draft} draft */
export function choiceOf(flavours, draft) {
  const flavour = flavourOf(flavours, draft);
  const open = flavour.fields.filter((input) => !input.locked);
  return {
    flavour: flavour.name,
    count: fixesCount(flavour) ? undefined : asCount(draft.count),
    inputs: filled(Object.fromEntries(open.map(({ name }) => [name, property(draft.inputs, name).value]))),
  };
}

const sizeLooks = {
  vcpu: ['cpu', (value) => `${value} vCPU`],
  memory: ['memory', (value) => `${value} RAM`],
  diskSize: ['disk', (value) => `${value} disk`],
};

/** @param {Flavour} flavour */
function sizes(flavour) {
  const known = Object.entries(sizeLooks).map(([name, [picture, say]]) => {
    const value = flavour.fields.find((input) => input.name === name)?.default;
    return value !== undefined && h('span', null, icon(picture), say(plain(value)));
  });
  return h('span.sizes', null, fixesCount(flavour) && h('span', null, icon('machines'), plural(flavour.count, 'machine')), known);
}

/** @param {Change} change @param {string} prefix of the fields' names @param {Flavour[]} flavours @param {{flavour?: string}} draft */
export const flavourField = (change, prefix, flavours, draft) => choiceField(change, {
  name: `${prefix}flavour`, label: 'Flavour', ...property(draft, 'flavour'), value: flavourOf(flavours, draft).name,
  options: flavours.map((flavour) => ({ value: flavour.name, title: flavour.name, detail: [h('span.hint', null, flavour.description), sizes(flavour)] })),
});

/** @param {Change} change @param {string} prefix @param {Flavour} flavour @param {Draft} draft */
export const flavourCountField = (change, prefix, flavour, draft) => !fixesCount(flavour) && countField(change, {
  name: `${prefix}count`, label: 'Machines', min: flavour.minCount, ...property(draft, 'count'), value: draft.count ?? flavour.count,
});

/** What the flavour does not let users change. @param {Flavour} flavour */
export function lockedValues(flavour) {
  const values = flavour.fields.filter((input) => input.locked).map((input) => [words(input.name), plain(input.default)]);
  if (fixesCount(flavour)) values.unshift(['Machines', flavour.count]);
  return values.length > 0 && h('p.locked.row.wrap', null, icon('lock'), `Fixed by ${flavour.name}:`,
    values.map(([name, value]) => h('span.tag', null, `${name} `, h('strong', null, value))));
}

// A request for a cluster has fields of their own for these inputs.
const ownFields = ['publicNetwork', 'privateNetwork'];

const formats = { list: 'Separate values with commas.', map: 'As key=value, separated by commas.', size: 'Such as 8Gi.' };

/** @param {Change} change @param {string} prefix @param {Input} input @param {Draft} draft @param {Family} family */
export function inputField(change, prefix, input, draft, { networks, networksPartial }) {
  const preset = input.default === undefined ? '' : plain(input.default);
  const field = {
    name: !prefix && ownFields.includes(input.name) ? input.name : `${prefix}inputs.${input.name}`,
    label: words(input.name), ...property(draft.inputs, input.name),
    optional: !input.required && !preset, hint: sentences(input.description, formats[input.type]),
  };
  const listed = (input.type === 'boolean' ? [true, false] : input.enum)?.map(plain);
  if (listed && !['list', 'map'].includes(input.type)) {
    return selectField(change, { ...field, options: [{ value: '', label: preset ? `Default (${preset})` : 'Choose…' }, ...listed] });
  }
  if (input.type === 'network' && networks && !networksPartial) {
    return selectField(change, { ...field, options: [{ value: '', label: preset ? `Default (${preset})` : 'Choose a network…' }, ...networks] });
  }
  return textField(change, { ...field, placeholder: preset, suggestions: input.type === 'network' ? networks : listed });
}

/** All that is asked about a new node group. @param {Change} change @param {string} prefix @param {Family} family @param {Draft & {name?: string}} draft */
export function groupFields(change, prefix, family, draft) {
  const flavour = flavourOf(family.nodeGroupFlavours, draft);
  return [
    h('div.fields', null,
      textField(change, { name: `${prefix}name`, label: 'Name', ...property(draft, 'name') }),
      flavourCountField(change, prefix, flavour, draft)),
    flavourField(change, prefix, family.nodeGroupFlavours, draft),
    h('div.fields', null, flavour.fields.filter((input) => !input.locked).map((input) => inputField(change, prefix, input, draft, family))),
    lockedValues(flavour),
  ];
}

/** @param {Family} family @param {Draft & {name?: string}} draft */
export const groupRequest = (family, draft) => ({ name: draft.name ?? '', ...choiceOf(family.nodeGroupFlavours, draft) });
