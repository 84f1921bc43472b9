import type { TestCluster } from './cluster.js';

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
