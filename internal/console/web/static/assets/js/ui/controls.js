import { h } from '../lib/dom.js';
import { icon } from './icons.js';
import { toast } from './toast.js';

/** @typedef {{icon?: import('./icons.js').IconName, look?: string, label?: string, id?: string}} Look */

/**
 * @param {string} text empty for a button that is only an icon, which then needs a label
 * @param {() => void} act
 * @param {Look} [options]
 */
export const button = (text, act, { icon: name, look = '', label, id } = {}) => h('button.button',
  { id, type: 'button', class: text ? look : `${look} square`, 'aria-label': label, title: !text && label, onclick: () => act() },
  name && icon(name), text);

/** A link that looks like a button. @param {string} text @param {string} href @param {Look} [options] */
export const linkButton = (text, href, { icon: name, look, label } = {}) =>
  h('a.button', { href, class: look, 'aria-label': label }, name && icon(name), text);

/** @param {string} what names the text for the user @param {string} text @param {string} [caption] */
export function copyButton(what, text, caption = '') {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      toast(`Copied ${what}`);
    } catch {
      toast('The browser does not allow copying here. Select the text instead.', 'bad');
    }
  };
  return button(caption, copy, { icon: 'copy', look: 'quiet small', label: `Copy ${what}` });
}

/** A value to take elsewhere. @param {string} what @param {string} text @param {import('../lib/dom.js').Content} [shown] */
export const copyable = (what, text, shown = text) =>
  h('span.copyable', null, h('span.mono.truncate', { title: text }, shown), copyButton(what, text));

/** A command line. @param {string} text */
export const command = (text) => h('div.command', null, h('code', null, text), copyButton('the command', text));

/**
 * A drop-down list.
 * @param {Record<string, any>} props
 * @param {{value: string, label: string}[]} options
 * @param {import('./icons.js').IconName} [name]
 */
export const select = (props, options, name) => h('span.adorned', null,
  name && icon(name),
  h('select.input', props, options.map(({ value, label }) => h('option', { key: value, value }, label))),
  icon('down'));
