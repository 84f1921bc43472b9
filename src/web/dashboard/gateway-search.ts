import { classOfGateway } from '../../gateway/objects/names.js';
import type { TenantGateway } from '../../gateway/objects/types.js';
import { ifOurs } from '../../gateway/ownership.js';
import { podsOf } from '../../inspect/pods.js';
import { providerNameOf } from '../../inspect/provider-objects.js';
import type { Assessment } from '../../inspect/summary.js';
import { urlsOf } from '../../inspect/urls.js';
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
): (gateway: TenantGateway, assessment: Assessment, error?: string) => boolean {
  if (words.length === 0) return () => true;
  const ingresses = ingressTextByClass(cache);
  return (gateway, { reason, message, stale }, error) => {
    const { name } = gateway.metadata;
    const ingressClass = classOfGateway(gateway);
    const service = ifOurs(cache.informers.services.get(name));
    const pods = podsOf(cache, name);
    const text = [
      ...[name, gateway.spec.tenant, providerNameOf(cache, gateway), service?.spec.type, ingressClass],
      ...[reason, message, stale?.message, error, ingresses.get(ingressClass)],
      ...urlsOf(service, pods).urls,
      ...(service?.spec.ports ?? []).map(
        ({ name = '', port, nodePort = '', protocol }) =>
          `${name} ${port}/${protocol} ${port}:${nodePort}/${protocol}`,
      ),
      ...pods.map(({ metadata, digest }) => `${metadata.name} ${digest?.trouble ?? ''}`),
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
