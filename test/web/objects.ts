export const HOSTILE = '<img src=x onerror="window.hacked=1">';

export async function createPod(cluster, name, app, status) {
  const spec = { containers: [{ name: 'nginx', image: 'nginx:1' }] };
  await cluster.create('pod', { metadata: { name, labels: { app } }, spec });
  await cluster.patchStatus('pod', name, status);
}

export function waitingFor(reason, restartCount = 0) {
  const container = { name: 'nginx', image: 'nginx:1', imageID: '', ready: false, restartCount };
  return { containerStatuses: [{ ...container, state: { waiting: { reason } } }] };
}

export function runningOn(hostIP) {
  return { phase: 'Running', hostIP, conditions: [{ type: 'Ready', status: 'True' }] };
}

export async function createIngress(cluster, name, ingressClassName, hosts = [`${name}.example.com`]) {
  const rules = hosts.map((host) => ({ host }));
  await cluster.create('ingress', { metadata: { name }, spec: { ingressClassName, rules } });
}

export function memberSecret(name, kubeconfig, annotations = {}) {
  const labels = { 'sigs.k8s.io/multicluster-runtime-kubeconfig': 'true' };
  return { metadata: { name, labels, annotations }, stringData: { kubeconfig } };
}

/** A write as a script sends it. */
export function post(product, path, headers = {}) {
  return product.get(path, { method: 'POST', headers: { 'Content-Type': 'application/json', ...headers } });
}
