// The parts that pages are laid out with.
import { h } from '../lib/dom.js';
import { age, moment, sentence } from '../lib/format.js';
import { reopen } from '../lib/router.js';
import { button, linkButton } from './controls.js';
import { icon } from './icons.js';

/** @typedef {import('../lib/dom.js').Content} Content */
/** @typedef {import('./icons.js').IconName} IconName */

/** @param {{title: string, parent?: [string, string], beside?: Content, below?: Content, actions?: Content}} parts */
export const pageHead = ({ title, parent, beside, below, actions }) => [
  parent && h('nav.crumbs', { 'aria-label': 'Breadcrumb' }, h('a', { href: parent[1] }, parent[0]), icon('right'), h('span.truncate', null, title)),
  h('div.page-head', null,
    h('div.page-title', null, h('div.row.wrap', null, h('h1', { tabindex: -1 }, title), beside), below),
    actions && h('div.row.wrap', null, actions)),
];

/** A titled section. @param {{title: string, count?: number, actions?: Content}} head @param {...Content} content */
export const card = ({ title, count, actions }, ...content) => h('section.card', { key: title, 'aria-label': title },
  h('div.card-head', null, h('h2', null, title), count > 0 && h('span.tag', null, count), actions && h('div.row.push', null, actions)),
  content);

/** Names and values; those without a value are left out. @param {[string, Content][]} entries */
export const facts = (entries) => h('dl.facts.card-body', null,
  entries.filter(([, value]) => value || value === 0).map(([name, value]) => [h('dt', { key: name }, name), h('dd', { key: name }, value)]));

/** @param {string} label @param {Content[]} titles @param {Content} rows */
export const table = (label, titles, rows) => h('div.scrolls', null, h('table', { 'aria-label': label },
  h('thead', null, h('tr', null, titles.map((title) => h('th', { scope: 'col' }, title || h('span.visually-hidden', null, 'Actions'))))),
  h('tbody', null, rows)));

/** @param {IconName} name @param {string} [look] */
export const emblem = (name, look) => h('span.emblem', { class: look }, icon(name));

/** Stands where there is nothing to show, and says what to do. @param {{icon: IconName, tone?: string, title: string, text: Content}} parts @param {...Content} ways */
export const empty = ({ icon: name, tone, title, text }, ...ways) => h('div.empty', null,
  emblem(name, tone ? `large tone-${tone}` : 'large'), h('h2', null, title), h('p', null, text), ways);

/** @param {import('./states.js').Tone} tone @param {Content} title @param {Content} text @param {Content} [action] */
export const notice = (tone, title, text, action) => h(`div.notice.tone-${tone}`, { role: tone === 'bad' ? 'alert' : 'status' },
  icon(tone === 'idle' ? 'info' : tone), h('div', null, title && h('strong', null, title), text && h('p.prose', null, text)), action);

export const skeleton = (lines = 6) => h('div.skeleton', { role: 'status', 'aria-label': 'Loading' }, Array.from({ length: lines }, () => h('span')));

/** Stands for data that has not come: a placeholder, or the cause. @param {import('../lib/remote.js').Remote<unknown>} remote */
export function pending({ problem }) {
  if (!problem) return skeleton();
  const text = sentence(problem.message);
  if (problem.status === 403) return empty({ icon: 'lock', tone: 'warn', title: 'You do not have access', text });
  if (problem.status === 404) return empty({ icon: 'search', tone: 'idle', title: 'Not found', text }, linkButton('Go to the clusters', '/'));
  return empty({ icon: 'warn', tone: 'bad', title: 'This could not be loaded', text }, button('Try again', reopen, { icon: 'recover' }));
}

/** A time as an age, and in full on hover. @param {string} [time] @param {string} [suffix] */
export function since(time, suffix = '') {
  if (!time) return null;
  const text = age(time);
  return h('time.nowrap', { datetime: time, title: moment(time) }, text === 'now' ? text : text + suffix);
}

/** What has happened, newest first. @param {{time: string, tone: import('./states.js').Tone, title: Content, text?: string}[]} entries @param {string} label */
export function timeline(entries, label) {
  if (!entries.length) return h('p.card-note', null, 'Nothing has been recorded yet.');
  return h('ol.timeline', { tabindex: 0, 'aria-label': label }, entries.map(({ time, tone, title, text }) => h(`li.tone-${tone}`, null,
    icon(tone === 'idle' ? 'info' : tone), h('strong', null, title), h('span.muted', null, since(time, ' ago')), text && h('p.prose', null, text))));
}

/** YAML with its keys set off. @param {string} text @param {boolean} [stale] */
export const yaml = (text, stale) => h('pre.yaml', { tabindex: 0, role: 'group', 'aria-label': 'Manifest', class: stale && 'stale' },
  text.split(/(?<=^[ -]*)([\w./][\w./-]*)(?=:(?: |$))/m).map((part, index) => (index % 2 ? h('span.yaml-key', null, part) : part)));

/**
 * The whole page of something that has not come, or has gone while the user watched.
 * @param {string} name
 * @param {[string, string]} parent
 * @param {import('../lib/remote.js').Remote<unknown>} remote
 */
export const absent = (name, parent, remote) => [
  pageHead({ title: name, parent }),
  h('div.card', { role: 'status' }, remote.last && remote.problem.status === 404
    ? empty({ icon: 'check', tone: 'ok', title: `${name} is deleted`, text: 'There is nothing left to wait for.' }, linkButton(`Back to the ${parent[0].toLowerCase()}`, parent[1]))
    : pending(remote)),
];
