const DEADLINE_MS = 10_000;

/** Rejects with the watcher's own words. If the watcher answered, the error also has its `status` and details. */
export async function call(path, method = 'GET') {
  // The page's address may hold credentials, which fetch refuses.
  const { origin, pathname } = new URL(document.baseURI);
  const url = new URL(`api/${path}`, origin + pathname);
  const response = await fetch(url, { method, signal: AbortSignal.timeout(DEADLINE_MS) }).catch(() => {
    throw new Error('the watcher does not answer');
  });
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  const { error, ...details } = body ?? {};
  // A proxy's error page or login page says nothing about the gateways.
  if (typeof error !== 'string') throw new Error(`the watcher is out of reach (HTTP ${response.status})`);
  throw Object.assign(new Error(error), details, { status: response.status });
}

export function gatewayPath({ name, cluster }, suffix = '') {
  return `gateways/${encodeURIComponent(name)}${suffix}?${new URLSearchParams(cluster ? { cluster } : {})}`;
}
