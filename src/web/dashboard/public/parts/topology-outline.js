import { h } from '../dom.js';
import { badge, breakable, subline } from './blocks.js';
import { foldedTree } from './folded-tree.js';

/** The picture as an indented list, for screens so narrow that the broken node would be out of sight. */
export function topologyOutline(tree) {
  return h('div', { class: 'outline' }, list([foldedTree(tree)]));
}

function list(nodes) {
  return nodes.length > 0 && h('ul', {}, nodes.map(entry));
}

function entry({ label, name, state, detail, children }) {
  return h(
    'li',
    {},
    h('span', { class: 'muted' }, label, ' '),
    h('strong', {}, breakable(name), ' '),
    state === 'broken' && badge('bad', 'Broken'),
    subline(detail, state === 'ok' ? '' : state),
    list(children),
  );
}
