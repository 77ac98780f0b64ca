/** Counts things: "1 machine", "3 machines". */
export const plural = (/** @type {number} */ count, /** @type {string} */ noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** How long ago a time was, in its largest unit. @param {string} time */
export function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** @param {string} time */
export const moment = (time) => dateAndTime.format(new Date(time));

const spellings = new Map('API BMC CNI CPU DNS Helm ID IP Kubernetes Omni OpenCHAMI OpenNebula Talos TLS URL vCPU VM'.split(' ').map((word) => [word.toLowerCase(), word]));

/** Turns a name such as "diskSize", "VMFailed" or "SCALING_FAILURE" into words. @param {string} name */
export function words(name) {
  const parts = name.match(/Open(?:Nebula|CHAMI)|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z\d]+/g) ?? [name];
  return sentence(parts.map((part) => spellings.get(part.toLowerCase()) ?? part.toLowerCase()).join(' '));
}

/** Starts a text with a capital, unless its first word is spelled in a way of its own. @param {string} text */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*(?: |$))/, (first) => first.toUpperCase());

/** Joins the texts that are there, each with a full stop. @param {...(string|false|undefined)} texts */
export const sentences = (...texts) => texts.filter(Boolean).map((text) => text.trim().replace(/(?<![.!?])$/, '.')).join(' ');

/** Shows a JSON value. @param {unknown} value */
export const plain = (value) => (typeof value === 'object' ? JSON.stringify(value) : String(value));

/** Orders texts so that "web-2" comes before "web-10". */
export const naturally = new Intl.Collator('en', { numeric: true }).compare;

/** Tells whether an address that came with the data may become a link. @param {string} address */
export const isWebAddress = (address) => /^https?:\/\//i.test(address) && URL.canParse(address);
