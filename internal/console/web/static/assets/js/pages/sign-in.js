import { withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { session } from '../lib/session.js';
import { button, command } from '../ui/controls.js';

const endings = new Map([
  ['usedLink', ['This link no longer works', 'A link to the console works once, and only for a short time.']],
  ['sessionOver', ['Your session has ended', 'Your clusters are not affected.']],
  ['signedOut', ['You are signed out', '']],
  ['denied', ['Sign-in was refused', 'Your identity provider did not let you in. Ask your administrator for access.']],
  ['expired', ['Sign-in took too long', 'Please start again.']],
  ['failed', ['Sign-in failed', 'The console could not accept the answer of your identity provider. Its log has the cause.']],
]);

/** What is shown instead of the console while nobody is signed in. */
export function signInView() {
  if (session.problem) {
    return gate('The console is not available', session.problem.message, button('Try again', () => location.reload(), { icon: 'recover' }));
  }
  const [title, text] = endings.get(session.ended) ?? ['Sign in to Omnebula', 'Kubernetes clusters and services, on your own infrastructure.'];
  return gate(title, text, session.mode === 'oidc' ? throughProvider() : throughTerminal());
}

function throughProvider() {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const next = withQuery(location.pathname, { ...query, signin: '' });
  return h('a.button.primary', { href: withQuery('/auth/login', { next }) }, 'Sign in with your organisation');
}

const throughTerminal = () => [
  h('p', null, 'For a new link, press ', h('kbd', null, 'Enter'), ' in the terminal where the console runs, or start it again:'),
  command('omnebula console'),
];

const gate = (title, text, ...ways) => h('main.gate', { key: 'gate' }, h('div.card', null,
  h('img', { src: '/assets/logo.svg', alt: '', width: 48, height: 48 }),
  h('h1', { tabindex: -1 }, title),
  text && h('p.muted', null, text),
  ways));
