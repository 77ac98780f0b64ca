// A browser may refuse storage. The console then forgets its settings with the tab.
const fallback = new Map();

/** @typedef {'theme'|'key'|'namespace'} Setting */

/** @param {Setting} name @returns {string|null} */
export function recall(name) {
  try {
    return localStorage.getItem(`omnebula.${name}.v1`);
  } catch {
    return fallback.get(name) ?? null;
  }
}

/** @param {Setting} name @param {string} value */
export function remember(name, value) {
  try {
    localStorage.setItem(`omnebula.${name}.v1`, value);
  } catch {
    fallback.set(name, value);
  }
}
