import { h, render } from './lib/dom.js';
import { keepPainted, redraw, redrawAndFocus } from './lib/redraw.js';
import { match, onNavigation } from './lib/router.js';
import { hasToken, openSession, session } from './lib/session.js';
import { catalogPage } from './pages/catalog.js';
import { clusterPage } from './pages/cluster.js';
import { createPage } from './pages/create.js';
import { fleetPage } from './pages/fleet.js';
import { orderPage } from './pages/order.js';
import { servicePage } from './pages/service.js';
import { servicesPage } from './pages/services.js';
import { signInView } from './pages/sign-in.js';
import { shell } from './ui/shell.js';
import { pageHead, pending } from './ui/surfaces.js';

/** @type {import('./lib/router.js').Route[]} */
const routes = [
  { pattern: /^\/(?:clusters\/?)?$/, section: 'Clusters', open: fleetPage },
  { pattern: /^\/clusters\/([\w.-]+)\/([\w.-]+)\/?$/, section: 'Clusters', open: clusterPage },
  { pattern: /^\/create\/?$/, section: 'Clusters', open: createPage },
  { pattern: /^\/services\/?$/, section: 'Services', open: servicesPage },
  { pattern: /^\/services\/([\w.-]+)\/([\w.-]+)\/?$/, section: 'Services', open: servicePage },
  { pattern: /^\/catalog\/?$/, section: 'Catalog', open: catalogPage },
  { pattern: /^\/catalog\/([\w.-]+)\/([\w.-]+)\/?$/, section: 'Catalog', open: orderPage },
  { pattern: /^/, open: unknownPage },
];

function unknownPage() {
  const problem = { status: 404, message: 'The console has no page at this address.' };
  return { title: 'Unknown address', view: () => [pageHead({ title: 'Unknown address' }), h('div.card', null, pending({ problem }))] };
}

let visit = new AbortController();
let view = () => null;
let kept = {};

function openPage() {
  visit.abort();
  visit = new AbortController();
  if (!session.signedIn) {
    document.title = 'Sign in · Omnebula';
    view = signInView;
    kept = {};
    return;
  }
  const { route, params } = match(routes);
  if (kept.path !== location.pathname) kept = { path: location.pathname };
  const page = route.open({ params, signal: visit.signal, kept });
  document.title = `${page.title} · Omnebula`;
  view = () => shell(route.section, page.view());
}

// The focus on the heading makes a screen reader announce the new page, and Tab go on from its top.
async function arrive(focus = 'h1') {
  if (hasToken()) await openSession();
  openPage();
  redrawAndFocus(focus);
}

await openSession();
openPage();

const root = document.createElement('div');
document.body.prepend(root);
keepPainted(() => render(root, view()));
onNavigation(arrive);

addEventListener('unauthorized', () => {
  if (!session.signedIn || hasToken()) return;
  Object.assign(session, { signedIn: false, ended: 'sessionOver' });
  arrive();
});

// Ages move on while nothing else does.
setInterval(redraw, 30_000);
