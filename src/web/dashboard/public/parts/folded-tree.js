const MAX_OF_A_KIND = 6;
const MAX_HOSTS = 2;
const URGENCY = { broken: 0, degraded: 1, ok: 2 };

/** The root node, with `children` all the way down. Of many siblings of one kind, only the least healthy are kept. */
export function foldedTree({ nodes, edges }) {
  // A pod has two parents, and is placed under the later one: its Deployment.
  const parents = new Map(edges.map(({ from, to }) => [to, from]));
  const childrenOf = Map.groupBy(nodes, ({ id }) => parents.get(id));
  const grow = (node) => {
    const byKind = Map.groupBy(childrenOf.get(node.id) ?? [], ({ kind }) => kind);
    return { ...shortened(node), children: [...byKind.values()].flatMap(fold).map(grow) };
  };
  return grow(nodes[0]);
}

function fold(siblings) {
  if (siblings.length <= MAX_OF_A_KIND) return siblings;
  const sorted = siblings.toSorted((a, b) => URGENCY[a.state] - URGENCY[b.state]);
  const hidden = sorted.splice(MAX_OF_A_KIND - 1);
  const unhealthy = hidden.filter(({ state }) => state !== 'ok');
  const causes = [...new Set(unhealthy.map(({ detail }) => detail.split(':')[0]))].slice(0, 2).join('; ');
  const detail = unhealthy.length > 0 ? `${unhealthy.length} unhealthy: ${causes}` : '';
  const { id, kind, state } = hidden[0];
  return [...sorted, { id: `${id}+`, kind, state, name: `${hidden.length} more`, detail }];
}

/** Objects in a tenant's namespaces are told apart by those. The Ingresses card has every host. */
function shortened(node) {
  const { kind, namespace, detail } = node;
  const label = namespace && ['Ingress', 'RoleBinding'].includes(kind) ? `${kind} in ${namespace}` : kind;
  const hosts = kind === 'Ingress' ? detail.split(', ') : [];
  if (hosts.length <= MAX_HOSTS) return { ...node, label };
  return { ...node, label, detail: `${hosts[0]} and ${hosts.length - 1} more hosts` };
}
