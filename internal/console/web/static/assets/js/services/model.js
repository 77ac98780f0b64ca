// The API's view of the catalog and of ordered services. The console's OpenAPI description explains each field.
import { path } from '../lib/api.js';
import { naturally } from '../lib/format.js';

/**
 * @typedef {{key: string, name?: string, description?: string, type: string, required: boolean, modifiable: boolean,
 *   default?: string, options?: {value: string, label: string}[], min?: number, max?: number}} Parameter
 * @typedef {{namespace: string, offering: string, version: string, preferred: boolean, displayName?: string,
 *   description?: string, dedicated: boolean, parameters: Parameter[], unavailable?: string}} Offer
 *
 * @typedef {{service: string, name: string, host: string, ports?: number[], primary: boolean, networkingType?: string}} Endpoint
 * @typedef {{namespace: string, name: string, created: string, planNamespace: string, offering: string, version?: string,
 *   state: string, reason?: string, message?: string, cluster?: string, parameters?: Record<string, unknown>,
 *   endpoints: Endpoint[], outputs: {service: string, name: string, value?: string, missing?: string}[], hasSecrets: boolean,
 *   events?: {time: string, warning: boolean, reason: string, message: string}[], eventsHidden?: boolean}} Instance
 */

/** @param {{namespace: string, name: string}} instance */
export const pageOf = ({ namespace, name }) => path`/services/${namespace}/${name}`;

/** @param {{namespace: string, name: string}} instance */
export const routeOf = ({ namespace, name }) => path`/namespaces/${namespace}/services/${name}`;

/** @param {Endpoint} endpoint */
export const addressOf = ({ host, ports = [] }) => (ports.length === 1 ? `${host.includes(':') ? `[${host}]` : host}:${ports[0]}` : host);

/** The versions of each offering: the preferred one, then the newest first. @param {Offer[]} offers */
export const byOffering = (offers) => [...Map.groupBy(offers, ({ namespace, offering }) => `${namespace}/${offering}`).values()]
  .map((versions) => versions.sort((a, b) => b.preferred - a.preferred || naturally(b.version, a.version)));

/** @param {Offer} offer */
export const titleOf = (offer) => offer.displayName || offer.offering;
