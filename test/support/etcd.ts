import assert from 'node:assert/strict';
import type { TestCluster } from './cluster.js';

/** Without its watch cache, a kind's watches read etcd's own history, and so notice a compaction. */
export const uncached = (plural: string) => `--watch-cache-sizes=${plural}#0`;

/** Makes etcd forget everything before now. */
export async function compactHistory(cluster: TestCluster) {
  const marker = await cluster.create('configMap', { metadata: { generateName: 'compacted-' } });
  await callEtcd(cluster.plane.ports.etcd, 'compaction', {
    revision: marker.metadata.resourceVersion,
    physical: true,
  });
}

/** One call of etcd's JSON API, in which keys and values are base64. */
export async function callEtcd(port: number, method: string, body: object) {
  const response = await fetch(`http://127.0.0.1:${port}/v3/kv/${method}`, {
    method: 'POST',
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return JSON.parse(text);
}
