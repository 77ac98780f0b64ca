import { call } from './api.js';
import { redraw } from './redraw.js';

/**
 * What the server says a change will do.
 * @typedef {{summary: string, effects?: string[], warnings?: string[], destructive: boolean, unchanged: boolean, manifests?: string, fingerprint: string}} Plan
 *
 * @typedef {{method: string, route: string, body?: unknown}} Request
 */

const typingPause = 250;

/** A change that is being filled in. The server's dry run checks every edit; the browser judges nothing. */
export class Change {
  /** The last plan, which stays on show while the next is made. @type {Plan|undefined} */
  plan;
  /** @type {import('./api.js').Problem|undefined} */
  problem;
  /** Why the last attempt to apply was refused, if no field was at fault. @type {import('./api.js').Problem|undefined} */
  refusal;
  checking = false;
  applying = false;

  #request;
  #signal;
  #timer;
  #check = new AbortController();
  #insisted = false;
  #touched = new Set();
  #shown = new Set();

  /** @param {() => Request} request @param {AbortSignal} signal */
  constructor(request, signal) {
    this.#request = request;
    this.#signal = signal;
  }

  /** Whether the plan on show is that of what has been entered. */
  get current() {
    return Boolean(this.plan) && !this.checking && !this.problem;
  }

  /** The problem that no field shows. */
  get unplaced() {
    return this.problem && !this.#shown.has(this.problem.field) ? this.problem : undefined;
  }

  /** The problem of a field that the user has not reached yet: a next step, and no mistake. */
  get next() {
    return this.problem && !this.unplaced && !this.errorOf(this.problem.field) ? this.problem : undefined;
  }

  /** What is wrong with a field, once the user has reached it. @param {string} field */
  errorOf(field) {
    this.#shown.add(field);
    return this.problem?.field === field && (this.#insisted || this.#touched.has(field)) ? this.problem.message : '';
  }

  /** @param {string} [field] */
  edited(field) {
    this.#touched.add(field);
    if (this.problem?.field === field) this.problem = undefined;
    this.#cancel();
    this.refusal = undefined;
    this.#timer = setTimeout(() => this.check(), typingPause);
  }

  /** Checks at once, and from now on shows the errors of untouched fields too. */
  async insist() {
    this.#insisted = true;
    if (!this.current) await this.check();
  }

  async check() {
    this.#cancel();
    const signal = AbortSignal.any([this.#signal, this.#check.signal]);
    const outcome = await this.#send({ dryRun: true }, signal).then((plan) => ({ plan, problem: undefined }), (problem) => ({ problem }));
    if (signal.aborted) return;
    Object.assign(this, outcome, { checking: false });
    this.#shown.clear();
    redraw();
  }

  /**
   * Makes the change, unless it is no longer what the plan on show says.
   * @param {string} [confirm] the name of what is destroyed, as the user typed it
   * @returns {Promise<boolean>} whether it was made
   */
  async apply(confirm) {
    if (this.applying) return false;
    Object.assign(this, { applying: true, refusal: undefined });
    redraw();
    try {
      await this.#send({ fingerprint: this.plan.fingerprint, confirm });
      return true;
    } catch (problem) {
      await this.check();
      if (!this.problem) this.refusal = problem;
      return false;
    } finally {
      this.applying = false;
      redraw();
    }
  }

  #cancel() {
    clearTimeout(this.#timer);
    this.#check.abort();
    this.#check = new AbortController();
    this.checking = true;
    redraw();
  }

  #send(query, signal) {
    const { route, method, body } = this.#request();
    return call(route, { method, body, query, signal });
  }
}
