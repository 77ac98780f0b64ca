// Data of the server that a page shows: read once, or followed.
import { call, Problem, request } from './api.js';
import { redraw } from './redraw.js';

/**
 * @template T
 * @typedef {{data?: T, problem?: Problem, last?: T}} Remote `last` is what there was before the server refused
 */

/** The state of the page's stream. @type {{state: 'none'|'live'|'lost', since?: Date}} */
export const connection = { state: 'none' };

/**
 * @template T
 * @param {string} route
 * @param {AbortSignal} signal
 * @param {(data: T) => void} [loaded] runs before the data is first drawn
 * @returns {Remote<T>}
 */
export function load(route, signal, loaded) {
  const remote = {};
  call(route, { signal }).then(
    (data) => {
      remote.data = data;
      loaded?.(data);
    },
    (problem) => { remote.problem = problem; },
  ).finally(redraw);
  return remote;
}

/**
 * Keeps the latest snapshot of an event stream, and reconnects until the signal aborts or the server refuses for good.
 * @template T
 * @param {string} route
 * @param {AbortSignal} signal
 * @returns {Remote<T>}
 */
export function follow(route, signal) {
  const remote = {};
  signal.addEventListener('abort', () => setConnection('none'));
  keepFollowing(route, signal, remote);
  return remote;
}

async function keepFollowing(route, signal, remote) {
  for (let failures = 0; !signal.aborted; failures++) {
    await whenVisible(signal);
    const attempt = untilHidden(signal);
    try {
      for await (const snapshot of snapshots(await request(route, { signal: attempt.signal }))) {
        Object.assign(remote, { data: snapshot, problem: undefined });
        failures = 0;
        setConnection('live');
      }
    } catch (error) {
      if (attempt.signal.aborted) continue;
      remote.problem = error instanceof Problem ? error : new Problem({ status: 0, detail: 'The connection to the console broke.' });
      const final = remote.problem.status >= 400 && remote.problem.status < 500 && remote.problem.status !== 429;
      setConnection(final || !remote.data ? 'none' : 'lost');
      if (final) {
        Object.assign(remote, { data: undefined, last: remote.data });
        return;
      }
    } finally {
      attempt.abort();
    }
    await new Promise((resume) => { setTimeout(resume, Math.min(500 * 2 ** failures, 5000)); });
  }
}

// A browser allows six connections to a server, so a hidden tab gives up its stream.
function untilHidden(signal) {
  const attempt = new AbortController();
  signal.addEventListener('abort', () => attempt.abort(), { signal: attempt.signal });
  document.addEventListener('visibilitychange', () => attempt.abort(), { signal: attempt.signal });
  if (signal.aborted) attempt.abort();
  return attempt;
}

async function whenVisible(signal) {
  if (document.hidden) await new Promise((resume) => { document.addEventListener('visibilitychange', resume, { once: true, signal }); });
}

/** Reads text/event-stream as the console writes it. @param {Response} response */
async function* snapshots(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (unread + chunk.value).split('\n\n');
    unread = events.pop();
    for (const lines of events.map((event) => event.split('\n'))) {
      const field = (name) => lines.filter((line) => line.startsWith(`${name}:`)).map((line) => line.slice(name.length + 1)).join('\n').trim();
      if (field('event') === 'snapshot') yield JSON.parse(field('data'));
      if (field('event') === 'problem') throw new Problem(JSON.parse(field('data')));
    }
  }
}

function setConnection(state) {
  if (state !== connection.state) Object.assign(connection, { state, since: new Date() });
  redraw();
}
