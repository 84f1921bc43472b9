import type { Explanation } from '../../inspect/explanation.js';
import type { TreeNode } from '../../inspect/object-tree.js';

const MARKS = { ok: '✓', degraded: '!', broken: '✗' };

export function explanationText(explanation: Explanation): string[] {
  const { name, cluster, stale, notes, provider, urls, urlScope } = explanation;
  // The first line must not say "ready" of a gateway whose objects have stopped serving, or the reverse.
  const outdated = stale !== undefined && stale.ready !== explanation.ready;
  const { ready, reason, message } = outdated ? stale : explanation;
  return [
    `${name} in cluster ${cluster} is ${ready ? 'ready' : 'not ready'}: ${reason}`,
    message,
    ...notes.filter((note) => note !== message).map((note) => `Note: ${note}`),
    '',
    `Provider: ${provider}`,
    ...urls.map((url) => `URL: ${url}${urlScope === 'cluster' ? ' (inside the cluster only)' : ''}`),
    '',
    ...treeLines(explanation),
  ];
}

function treeLines({ nodes, edges }: Explanation): string[] {
  // A pod has two parents, and is printed under the later one: its Deployment.
  const parents = new Map(edges.map(({ from, to }) => [to, from]));
  const childrenOf = (id: string | undefined): TreeNode[] =>
    nodes.filter((each) => parents.get(each.id) === id);
  const lines = (node: TreeNode, branch: string, indent: string): string[] => [
    branch + label(node),
    ...childrenOf(node.id).flatMap((child, at, all) =>
      at === all.length - 1
        ? lines(child, `${indent}└─ `, `${indent}   `)
        : lines(child, `${indent}├─ `, `${indent}│  `),
    ),
  ];
  return childrenOf(undefined).flatMap((root) => lines(root, '', ''));
}

function label({ kind, name, namespace, state, detail }: TreeNode): string {
  if (kind === 'Tenant') return `Tenant ${name}`;
  const shownName = kind === 'Ingress' || kind === 'RoleBinding' ? `${namespace}/${name}` : name;
  return `${MARKS[state]} ${kind} ${shownName}${detail && ` (${detail})`}${state === 'broken' ? '  ← broken' : ''}`;
}
