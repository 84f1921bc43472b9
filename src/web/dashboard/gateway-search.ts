import { podsOf } from '../../inspect/pods.js';
import type { GatewaySummary } from '../../inspect/summary.js';
import type { ClusterCache } from '../../watcher/cluster-cache.js';
import { refusal } from './refusals.js';

// Every word is looked for in every gateway, on the watcher's one thread.
const MAX_QUERY_LENGTH = 300;
const MAX_WORDS = 10;

export function wordsOf(query: string): string[] {
  const words = query
    .toLowerCase()
    .split(/\s+/, MAX_WORDS + 2)
    .filter(Boolean);
  if (query.length > MAX_QUERY_LENGTH || words.length > MAX_WORDS)
    throw refusal(
      400,
      `the search is too long; use at most ${MAX_WORDS} words and ${MAX_QUERY_LENGTH} characters`,
    );
  return words;
}

/** Gives a test of whether each word is somewhere in a gateway, its pods, its Ingresses or its last error. */
export function searchIn(
  cache: ClusterCache,
  words: string[],
): (gateway: GatewaySummary, error?: string) => boolean {
  if (words.length === 0) return () => true;
  const ingresses = ingressTextByClass(cache);
  return (gateway, error) => {
    const { name, tenant, provider, type, reason, message, ingressClass, ports, urls, addresses, stale } =
      gateway;
    const text = [
      ...[name, tenant, provider, type, reason, message, ingressClass, error, stale?.message, ...urls],
      ...addresses.map(({ value }) => value),
      ...ports.map(
        ({ name = '', port, nodePort = '', protocol }) => `${name} ${port}/${protocol} ${port}:${nodePort}`,
      ),
      ...podsOf(cache, name).map(({ metadata, digest }) => `${metadata.name} ${digest?.trouble ?? ''}`),
      ingresses.get(ingressClass),
    ]
      .join(' ')
      .toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

function ingressTextByClass(cache: ClusterCache): Map<string | undefined, string> {
  const texts = new Map<string | undefined, string>();
  for (const { metadata, spec } of cache.informers.ingresses.values()) {
    const hosts = (spec?.rules ?? []).map(({ host }) => host).join(' ');
    const earlier = texts.get(spec?.ingressClassName) ?? '';
    texts.set(spec?.ingressClassName, `${earlier} ${metadata.namespace}/${metadata.name} ${hosts}`);
  }
  return texts;
}
