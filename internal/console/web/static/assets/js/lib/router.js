import { withQuery } from './api.js';
import { redraw } from './redraw.js';

/**
 * @typedef {object} Visit
 * @property {string[]} params the parts of the path that the route leaves open
 * @property {AbortSignal} signal aborts when the user leaves the page
 * @property {Record<string, any>} kept outlives a reopening of the page, as for another namespace, but not leaving it
 *
 * @typedef {{title: string, view: () => import('./dom.js').Content}} Page
 * @typedef {{pattern: RegExp, section?: string, open: (visit: Visit) => Page}} Route
 */

/** Shows another page of the console. @param {string} address */
export function navigate(address) {
  if (address !== location.pathname + location.search) {
    history.replaceState({ scrollY }, '');
    history.pushState(null, '', address);
  }
  scrollTo(0, 0);
  reopen();
}

/** Starts the current page afresh. @param {string} [focus] selects what gets the focus */
export const reopen = (focus) => dispatchEvent(new CustomEvent('navigated', { detail: focus }));

/** Reads a parameter of the page's address. @param {string} name */
export const parameter = (name) => new URLSearchParams(location.search).get(name) ?? '';

/** Keeps filters in the address, so that a link and the back button restore them. @param {Record<string, string>} changes */
export function setParameters(changes) {
  history.replaceState(null, '', withQuery(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes }));
  redraw();
}

/** Finds the first route for the current address. @param {Route[]} routes */
export function match(routes) {
  const route = routes.find(({ pattern }) => pattern.test(location.pathname));
  return { route, params: route.pattern.exec(location.pathname).slice(1) };
}

/** Calls back whenever another page is to be shown, and follows the console's own links without a reload. @param {(focus?: string) => void} arrive */
export function onNavigation(arrive) {
  addEventListener('navigated', ({ detail }) => arrive(detail ?? undefined));
  addEventListener('popstate', ({ state }) => {
    arrive();
    if (state?.scrollY) scrollOnceLoaded(state.scrollY);
  });
  addEventListener('click', (event) => {
    const link = event.target.closest('a[href^="/"]:not([href^="/auth/"], [href^="/api/"])');
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(link.getAttribute('href'));
  });
}

// The browser restores the position at once, when the page's data has not come yet.
function scrollOnceLoaded(top) {
  const growth = new ResizeObserver(() => {
    if (document.querySelector('.skeleton')) return;
    growth.disconnect();
    scrollTo(0, top);
  });
  growth.observe(document.body);
}
