import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { TestCluster } from './cluster.js';
import { deployment, NAMESPACE } from './objects.js';
import { NEVER, until } from './wait.js';

/**
 * Makes the real API server refuse writes to `resource` (such as "tenantgateways/status") for which the
 * CEL expression `when` holds. It takes effect after about a second. Returns a function that lifts it.
 */
export async function refuseWrites(cluster: TestCluster, name: string, resource: string, when = 'true') {
  const rule = {
    apiGroups: ['*'],
    apiVersions: ['*'],
    operations: ['CREATE', 'UPDATE'],
    resources: [resource],
  };
  await cluster.create('admissionPolicy', {
    metadata: { name },
    spec: {
      matchConstraints: { resourceRules: [rule] },
      validations: [{ expression: `!(${when})`, message: 'refused by the test' }],
    },
  });
  await cluster.create('admissionBinding', {
    metadata: { name },
    spec: { policyName: name, validationActions: ['Deny'] },
  });
  return async () => {
    await cluster.delete('admissionBinding', name);
    await cluster.delete('admissionPolicy', name);
  };
}

/**
 * Runs a webhook that calls `edit` on each write to the Deployment of that name. Resolves once the API server uses it,
 * with a function that removes it.
 */
export async function mutateDeployment(cluster: TestCluster, name: string, edit: (object: any) => void) {
  // The API server's own certificate is valid for loopback.
  const [cert, key] = ['crt', 'key'].map((end) =>
    readFileSync(join(cluster.plane.folder, `apiserver.${end}`)),
  );
  let isUsed = false;
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { apiVersion, kind, request }: any = await json(incoming);
    const { uid, object, dryRun } = request;
    isUsed = true;
    if (!dryRun) edit(object);
    const changes = ['metadata', 'spec'].map((top) => ({ op: 'add', path: `/${top}`, value: object[top] }));
    const patch = Buffer.from(JSON.stringify(changes)).toString('base64');
    outgoing.end(
      JSON.stringify({ apiVersion, kind, response: { uid, allowed: true, patchType: 'JSONPatch', patch } }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhooks = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    plural: 'mutatingwebhookconfigurations',
  };
  const webhook = {
    name: `${name}.example.com`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as any).port}`,
      caBundle: cert.toString('base64'),
    },
    rules: [
      {
        apiGroups: ['apps'],
        apiVersions: ['v1'],
        operations: ['CREATE', 'UPDATE'],
        resources: ['deployments'],
      },
    ],
    matchConditions: [{ name: 'by-name', expression: `object.metadata.name == '${name}'` }],
  };
  const created = await cluster.client.create(webhooks, { metadata: { name }, webhooks: [webhook] }, NEVER);
  const trial = { apiVersion: 'apps/v1', kind: 'Deployment', ...deployment(name) };
  const args = ['create', '--dry-run=server', '--validate=false', '-n', NAMESPACE, '-f', '-'];
  await until('the webhook', () => cluster.kubectl(args, JSON.stringify(trial)).then(() => isUsed));
  return async () => {
    await cluster.client.delete(webhooks, created, NEVER);
    server.close().closeAllConnections();
  };
}
