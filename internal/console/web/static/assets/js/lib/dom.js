// Pages describe themselves with h(), and render() changes only what differs. Elements that stay keep their focus,
// selection and scroll position. A string only ever becomes a text node or an attribute's value.

/** @typedef {{tag: string, props: Record<string, any>, children: (Description|string)[]}} Description */
/** @typedef {Description|string|number|false|null|undefined|Content[]} Content */

const svgTags = new Set(['svg', 'path', 'rect']);

/** @type {WeakMap<Node, Description>} */
const drawn = new WeakMap();

/**
 * Describes an element. Props are attributes, except for `key`, `value`, `checked` and handlers such as `onclick`.
 * @param {string} selector a tag and its classes, such as "a.button.primary"
 * @param {Record<string, any>|null} [props]
 * @param {...Content} children
 * @returns {Description}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split('.');
  if (props?.class) classes.push(props.class);
  return { tag, props: { ...props, class: classes.join(' ') || undefined }, children: flatten(children) };
}

/**
 * Makes the children of parent match the content.
 * @param {Element} parent
 * @param {...Content} content
 */
export function render(parent, ...content) {
  const focused = document.activeElement;
  updateChildren(parent, flatten(content));
  // Moving an element, as when a row changes places, takes the focus from it.
  if (focused instanceof HTMLElement && focused.isConnected && document.activeElement === document.body) {
    focused.focus({ preventScroll: true });
  }
}

/** @param {Content[]} content */
function flatten(content) {
  return content.flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (typeof child === 'object' ? child : String(child)));
}

/** Siblings of the same identity are matched in order, so one that comes or goes does not disturb the others. */
function identity(child) {
  if (typeof child !== 'object') return '';
  return `${child.tag} ${child.props.key ?? child.props.id ?? child.props.class?.split(' ')[0] ?? ''}`;
}

function updateChildren(parent, children) {
  const spare = Map.groupBy(parent.childNodes, (node) => identity(drawn.get(node)));
  const nodes = children.map((child) => update(spare.get(identity(child))?.shift() ?? create(child), child));
  for (const unused of spare.values()) unused.forEach((node) => node.remove());

  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function create(child) {
  if (typeof child === 'string') return document.createTextNode(child);
  return svgTags.has(child.tag) ? document.createElementNS('http://www.w3.org/2000/svg', child.tag) : document.createElement(child.tag);
}

function update(node, child) {
  if (typeof child === 'string') {
    if (node.data !== child) node.data = child;
    return node;
  }
  const before = drawn.get(node)?.props ?? {};
  drawn.set(node, child);
  // Children come first, since a select takes only a value that one of its options has.
  updateChildren(node, child.children);
  for (const name of Object.keys({ ...before, ...child.props })) {
    const value = child.props[name];
    if (name === 'value' || name === 'checked') {
      if (node[name] !== value || before[name] !== value) setState(node, name, value);
    } else if (value !== before[name] && name !== 'key') {
      setProp(node, name, value);
    }
  }
  return node;
}

function setState(node, name, value) {
  if (node.tagName === 'OPTION') node.setAttribute(name, value);
  else if (node[name] !== value) node[name] = value ?? '';
}

function setProp(node, name, value) {
  if (name.startsWith('on')) node[name] = value ?? null;
  else if (name.startsWith('aria-') && typeof value === 'boolean') node.setAttribute(name, String(value));
  else if (value === undefined || value === null || value === false) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? '' : value);
}
