const DEADLINE_MS = 10_000;

/** Rejects with the server's own words. If the server answered, the error also has its `status` and details. */
export async function call(path, method = 'GET') {
  // The page's address may hold credentials, which fetch refuses.
  const { origin, pathname } = new URL(document.baseURI);
  const url = new URL(`api/${path}`, origin + pathname);
  const response = await fetch(url, { method, signal: AbortSignal.timeout(DEADLINE_MS) }).catch(() => {
    throw new Error('the watcher does not answer');
  });
  if (response.ok) return response.json();
  const { error = `the watcher answered ${response.status}`, ...details } = await response
    .json()
    .catch(() => ({}));
  throw Object.assign(new Error(error), details, { status: response.status });
}

export function gatewayPath({ name, cluster }, suffix = '') {
  return `gateways/${encodeURIComponent(name)}${suffix}?${new URLSearchParams(cluster ? { cluster } : {})}`;
}
