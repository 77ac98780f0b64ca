import { h } from '../lib/dom.js';
import { redraw } from '../lib/redraw.js';
import { connection } from '../lib/remote.js';
import { reopen } from '../lib/router.js';
import { session, signOut } from '../lib/session.js';
import { remember } from '../lib/storage.js';
import { button } from './controls.js';
import { icon } from './icons.js';
import { toast } from './toast.js';

const sections = [
  { name: 'Clusters', href: '/', icon: 'cluster' },
  { name: 'Services', href: '/services', icon: 'service' },
  { name: 'Catalog', href: '/catalog', icon: 'catalog' },
];

const themes = { system: 'Follow the system’s theme', light: 'Light theme', dark: 'Dark theme' };

/** What surrounds every page. @param {string|undefined} section @param {import('../lib/dom.js').Content} content */
export const shell = (section, content) => [
  h('a.skip-link.button', { href: '#content', onclick: skipToContent }, 'Skip to the content'),
  h('header.top', null,
    h('div.bar', null,
      h('a.brand', { href: '/', title: session.version }, h('img', { src: '/assets/logo.svg', alt: '', width: 26, height: 26 }), 'Omnebula'),
      h('nav', { 'aria-label': 'Sections' }, sections.map(({ name, href, icon: picture }) =>
        h('a', { href, 'aria-current': name === section ? 'page' : undefined }, icon(picture), name))),
      h('div.row.bar-tools', null,
        connection.state === 'live' && h('span.connection.tone-ok', { title: 'This page updates by itself' }, 'Live'),
        themeSwitch(),
        session.user && h('span.user.row', { title: session.user }, icon('user'), h('span.truncate', null, session.user)),
        button('', leave, { icon: 'signOut', look: 'quiet', label: 'Sign out' }))),
    h('div', { role: 'status' }, connection.state === 'lost' && h('p.offline.row', null,
      icon('warn'), `Connection lost. This page shows the state of ${connection.since.toLocaleTimeString()}. Reconnecting…`))),
  h('main.stack', { id: 'content', tabindex: -1 }, content),
];

function skipToContent(event) {
  event.preventDefault();
  document.getElementById('content').focus();
}

const themeSwitch = () => h('div.segments', { role: 'group', 'aria-label': 'Theme' }, Object.entries(themes).map(([theme, label]) =>
  h('button', {
    type: 'button', title: label, 'aria-label': label, 'aria-pressed': document.documentElement.dataset.theme === theme,
    onclick() {
      document.documentElement.dataset.theme = theme;
      remember('theme', theme);
      redraw();
    },
  }, icon(theme))));

const leave = () => signOut().then(reopen, (problem) => toast(problem.message, 'bad'));
