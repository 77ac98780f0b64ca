import { h } from '../lib/dom.js';
import { parameter, setParameters } from '../lib/router.js';
import { button } from './controls.js';
import { icon } from './icons.js';
import { empty } from './surfaces.js';

/** @param {string} noun */
export const searchBox = (noun) => h('span.search.adorned', null,
  icon('search'),
  h('input.input', {
    id: 'search', type: 'search', value: parameter('q'), placeholder: `Search ${noun}s`, 'aria-label': `Search ${noun}s`, autocomplete: 'off',
    oninput: ({ target }) => setParameters({ q: target.value }),
  }),
  h('kbd', { 'aria-hidden': true }, '/'));

addEventListener('keydown', (event) => {
  const search = document.getElementById('search');
  if (event.key !== '/' || !search || event.ctrlKey || event.metaKey || event.target.closest('input, textarea, select')) return;
  event.preventDefault();
  search.focus();
});

/** Tells whether the texts have every word of the search. @param {(string|undefined)[]} texts */
export function matchesSearch(texts) {
  const text = texts.join('\n').toLowerCase();
  return parameter('q').toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

/** @param {string} noun */
export const nothingMatches = (noun) => empty({ icon: 'search', tone: 'idle', title: `No ${noun} matches`, text: 'Try other words, or another filter.' },
  button('Clear the filters', () => setParameters({ q: '', state: '' })));
