// The API's view of a cluster. The console's OpenAPI description explains each field.
import { path } from '../lib/api.js';

/**
 * @typedef {{ready: number, current: number, wanted: number}} Count
 * @typedef {{wanted?: string, running?: string[]}} Versions
 * @typedef {{kind: string, name: string, reason: string, message?: string, since?: string, failure?: boolean}} Blocker
 *
 * @typedef {{namespace: string, name: string, description?: string, family?: string, flavour?: string, state: string,
 *   blocker?: Blocker, kubernetes: Versions, talos: Versions, controlPlane: Count, workers: Count, networks?: string[],
 *   created: string, paused?: boolean, protected?: boolean, management?: string}} Summary
 *
 * @typedef {Count & {name: string, role: 'control-plane'|'workers', flavour?: string, state: string, version?: string,
 *   heldBack?: boolean, autoscaled?: boolean}} Group
 *
 * @typedef {{name: string, group?: string, phase: string, ready: boolean, version?: string, address?: string,
 *   vmID?: number, host?: string, omniID?: string, created: string, problem?: Blocker}} Machine
 *
 * @typedef {Summary & {endpoint?: string, infrastructure?: string, omniCluster?: string, publicNetwork?: string,
 *   privateNetwork?: string, router?: {id?: number, ready: boolean, publicIP?: string, privateIP?: string},
 *   groups: Group[], machines: Machine[], strays?: {omniID: string, controlPlane?: boolean, connected: boolean}[],
 *   history: {time: string, state: string, change?: string, cause?: string}[]}} Cluster
 */

/** The cluster's page. @param {{namespace: string, name: string}} cluster */
export const pageOf = ({ namespace, name }) => path`/clusters/${namespace}/${name}`;

/** The cluster in the API. @param {{namespace: string, name: string}} cluster */
export const routeOf = ({ namespace, name }) => path`/namespaces/${namespace}/clusters/${name}`;

/** @param {Group} group */
export const isControlPlane = (group) => group.role === 'control-plane';

/** How a machine is shown. @param {Machine} machine @returns {{tone: import('../ui/states.js').Tone, word: string}} */
export function healthOf({ phase, ready, problem }) {
  if (problem?.failure) return { tone: 'bad', word: 'Failed' };
  if (phase === 'Deleting') return { tone: 'idle', word: 'Deleting' };
  if (phase !== 'Running') return { tone: 'busy', word: phase || 'Pending' };
  return ready ? { tone: 'ok', word: 'Ready' } : { tone: 'warn', word: 'Not ready' };
}
