import { recall } from './storage.js';

/** What the API answers instead of a result. The status is 0 if it did not answer at all. */
export class Problem extends Error {
  /** @param {{status: number, title?: string, detail?: string, field?: string, valid?: string[]}} document */
  constructor({ status, title, detail, field, valid }) {
    super(detail || title || `The console answered with status ${status}.`);
    this.status = status;
    this.field = field ?? '';
    this.valid = valid ?? [];
    if (status === 401) dispatchEvent(new Event('unauthorized'));
  }
}

/** A template tag for paths, in which each value stays one segment. */
export const path = (/** @type {TemplateStringsArray} */ parts, /** @type {string[]} */ ...values) =>
  String.raw(parts, ...values.map(encodeURIComponent));

/** Adds the parameters that have a value to an address. @param {string} address @param {Record<string, unknown>} [query] */
export function withQuery(address, query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return text ? `${address}?${text}` : address;
}

/** @typedef {{method?: string, body?: unknown, query?: Record<string, unknown>, signal?: AbortSignal}} Options */

/**
 * Calls the API, and throws a Problem unless it succeeds.
 * @param {string} route below /api/v1
 * @param {Options} [options]
 */
export async function request(route, { method, body, query, signal } = {}) {
  const headers = { 'X-Console-Key': recall('key') ?? '' };
  if (body) headers['Content-Type'] = 'application/json';
  const response = await fetch(withQuery(`/api/v1${route}`, query), { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => {
    throw new Problem({ status: 0, detail: 'The console does not answer. Check that it is running, and your connection.' });
  });
  if (response.ok) return response;
  throw new Problem({ ...(await response.json().catch(() => ({}))), status: response.status });
}

/** Like request, for an answer in JSON. @param {string} route @param {Options} [options] */
export async function call(route, options) {
  const response = await request(route, options);
  return response.status === 204 ? undefined : response.json();
}

/** Hands a text to the browser as a download. @param {string} fileName @param {string} content */
export function save(fileName, content) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}
