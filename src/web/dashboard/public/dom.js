// All text reaches the page as text nodes, so nothing that a user wrote can become markup.

export function h(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/**
 * Changes only what differs, so that focus, selection and scrolling survive each refresh.
 * An element with a `data-key` is matched by that key, and so keeps its focus when its place changes.
 */
export function patch(parent, content) {
  const focused = document.activeElement;
  patchChildren(parent, [...h('div', {}, content).childNodes]);
  // Moving an element takes its focus away.
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
}

const HANDLERS = ['onclick', 'oninput', 'onchange', 'onkeydown'];

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (isShown(value)) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...children.flat(Infinity).filter(isShown));
  return element;
}

function isShown(value) {
  return value !== undefined && value !== null && value !== false;
}

function patchChildren(parent, wanted) {
  const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ''}`;
  const spare = Map.groupBy(parent.childNodes, identity);
  const matched = wanted.map((node) => spare.get(identity(node))?.shift());
  for (const unused of [...spare.values()].flat()) unused.remove();
  wanted.forEach((node, at) => {
    const old = matched[at];
    if (old instanceof Element) patchElement(old, node);
    else if (old && old.data !== node.data) old.data = node.data;
    const present = parent.childNodes[at] ?? null;
    if (present !== (old ?? node)) parent.insertBefore(old ?? node, present);
  });
}

function patchElement(old, node) {
  const { value } = node;
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const each of node.attributes)
    if (old.getAttribute(each.name) !== each.value) old.setAttribute(each.name, each.value);
  for (const name of HANDLERS) old[name] = node[name];
  patchChildren(old, [...node.childNodes]);
  if (old.matches('input, select') && old !== document.activeElement) old.value = value;
}
