import { call } from './api.js';
import { recall, remember } from './storage.js';

/**
 * Who uses the console. `ended` says why the sign-in page is shown, if it is for a reason.
 * @type {{mode?: 'local'|'oidc', signedIn?: boolean, user?: string, namespace?: string, version?: string, ended?: string, problem?: Error}}
 */
export const session = {};

/** Tells whether the address holds the one-time token of a local console. */
export const hasToken = () => location.hash.startsWith('#token=');

/** Finds out who is signed in, using up the address's token if it has one. */
export async function openSession() {
  session.ended = new URLSearchParams(location.search).get('signin') ?? undefined;
  session.problem = undefined;
  try {
    if (hasToken()) await redeem();
    adopt(await call('/session'));
  } catch (problem) {
    session.problem = problem;
  }
}

export async function signOut() {
  await call('/session', { method: 'DELETE' });
  remember('key', '');
  Object.assign(session, { signedIn: false, ended: 'signedOut' });
}

async function redeem() {
  const token = location.hash.slice('#token='.length);
  history.replaceState(null, '', location.pathname + location.search);
  try {
    adopt(await call('/session', { method: 'POST', body: { token } }));
  } catch (problem) {
    if (!problem.status || problem.status >= 500) throw problem;
    session.ended = 'usedLink';
  }
}

function adopt({ key, ...described }) {
  if (key && key !== recall('key')) remember('key', key);
  Object.assign(session, described);
}
