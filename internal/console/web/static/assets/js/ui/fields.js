// Labelled inputs. Each is named by the JSON path of its value in the request, which is how the server's errors find it.
import { h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { button, select } from './controls.js';
import { icon } from './icons.js';

/** @typedef {import('../lib/dom.js').Content} Content */
/** @typedef {import('../lib/change.js').Change} Change */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {any} value
 * @property {(value: any) => void} set
 * @property {Content} [hint]
 * @property {boolean} [optional]
 * @property {boolean} [wide]
 */

/** The props that tie a control to its value, its hint and its error. @param {Change} change @param {Field} field */
function bind(change, { name, value, set, hint }) {
  const error = change.errorOf(name);
  return {
    id: `field-${name}`, name, value: String(value ?? ''), autocomplete: 'off',
    'aria-invalid': Boolean(error), 'aria-describedby': (error || hint) && `note-${name}`,
    oninput({ target }) {
      set(target.value);
      change.edited(name);
    },
  };
}

/** @param {Change} change @param {Field} field */
function note(change, { name, hint }) {
  const error = change.errorOf(name);
  if (error) return h('p.field-error', { key: 'error', id: `note-${name}`, role: 'alert' }, icon('bad'), sentence(error));
  return hint && h('p.hint', { id: `note-${name}` }, hint);
}

/** @param {Change} change @param {Field} field @param {Content} control */
const labelled = (change, field, control) => h('div.field', { key: field.name, class: field.wide && 'wide' },
  h('label.label', { for: `field-${field.name}` }, field.label, field.optional && h('span.muted', null, 'optional')),
  control,
  note(change, field));

/** @param {Change} change @param {Field & {type?: string, placeholder?: string, rows?: number, suggestions?: string[]}} field */
export function textField(change, field) {
  const { type = 'text', placeholder, rows, suggestions } = field;
  const props = { ...bind(change, field), placeholder };
  if (rows) return labelled(change, field, h('textarea.input', { ...props, rows }));
  if (type === 'password') props.autocomplete = 'new-password';
  const list = suggestions?.length ? `suggestions-${field.name}` : undefined;
  return labelled(change, field, [
    h('input.input', { ...props, type, list, spellcheck: 'false', autocapitalize: 'off' }),
    list && h('datalist', { id: list }, suggestions.map((value) => h('option', { value }))),
  ]);
}

/** @param {Change} change @param {Field & {options: (string|{value: string, label: string})[]}} field */
export const selectField = (change, field) => labelled(change, field,
  select(bind(change, field), field.options.map((option) => (typeof option === 'string' ? { value: option, label: option } : option))));

/** A whole number with buttons for one fewer and one more. @param {Change} change @param {Field & {min?: number, step?: number}} field */
export function countField(change, field) {
  const { min = 0, step = 1 } = field;
  const add = (more) => () => {
    field.set(String(Math.max(min, (Number(field.value) || 0) + more)));
    change.edited(field.name);
  };
  return labelled(change, field, h('div.stepper', null,
    button('', add(-step), { icon: 'minus', label: 'Fewer machines' }),
    h('input.input', { ...bind(change, field), type: 'number', min, step }),
    button('', add(step), { icon: 'plus', label: 'More machines' })));
}

/**
 * One of a few options, each on a card.
 * @param {Change} change
 * @param {Field & {options: {value: string, title: string, detail?: Content}[]}} field
 */
export function choiceField(change, field) {
  const props = bind(change, field);
  return h('fieldset.field', { key: field.name },
    h('legend.label', null, field.label),
    h('div.choices', null, field.options.map(({ value, title, detail }) => h('label.choice', { key: value },
      h('strong', null, title),
      h('input', { ...props, id: undefined, type: 'radio', value, checked: value === field.value }),
      detail))),
    note(change, field));
}

/** Any number of options. @param {Change} change @param {Omit<Field, 'set'> & {value: Set<string>, options: {value: string, label: Content}[]}} field */
export const checklistField = (change, field) => h('fieldset.field', { key: field.name },
  h('legend.label', null, field.label),
  h('div.checks', null, field.options.map(({ value, label }) => h('label.check', { key: value },
    h('input', {
      type: 'checkbox', name: field.name, value, checked: field.value.has(value),
      oninput({ target }) {
        if (target.checked) field.value.add(value);
        else field.value.delete(value);
        change.edited(field.name);
      },
    }),
    label))),
  note(change, field));

/** The value and set of a field that edits one property. @param {Record<string, any>} object @param {string} key */
export const property = (object, key) => ({ value: Object.hasOwn(object, key) ? object[key] : undefined, set(value) { object[key] = value; } });

/** What was typed into a count, for a request. @param {string|number|undefined} value */
export const asCount = (value) => (value === '' || value === undefined ? undefined : Number(value));

/** Leaves out what is empty, so that the server's defaults apply. @param {Record<string, unknown>} values */
export const filled = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value !== '' && value !== undefined));
