import { expect, test } from 'vitest';
import { mayTrustSnapshot } from '../../src/worker/fast-path.js';
import { dueWrites as plan } from '../../src/providers/providers.js';
import { parseSnapshot, toStored, trustedWrite } from '../../src/worker/snapshot.js';
import { httpPort, NAMESPACE, service } from '../support/objects.js';
import { converged, NOW, observation, stored } from './observations.js';

const settled = converged(observation());
settled.gateway.metadata.resourceVersion = '10';
const newPort = (version) => ({ service: stored(service('shop', { ports: [httpPort(81)] }), version) });

function trusts(cause, changes) {
  const seen = { ...settled, ...changes };
  return mayTrustSnapshot({ observation: seen, cause, dueSince: 0 }, plan(seen, NOW));
}

test('a Service event that is newer than the status needs no read', () => {
  expect(trusts('service', newPort('11'))).toBe(true);
  expect(trusts('start', newPort('11'))).toBe(true);
});

test.for([
  ['a Service event from before the last status write', 'service', newPort('9')],
  ['ports that differ when only the Deployment changed', 'deployment', newPort('11')],
  ['the echo of a write', 'gateway', newPort('11')],
  ['a write that would empty the ports', 'service', { service: undefined }],
  ['any write but status', 'service', { ...newPort('11'), controller: undefined }],
])('%s is checked against live objects', ([, cause, changes]: any) => {
  expect(trusts(cause, changes)).toBe(false);
});

test('a trusted write travels without the objects, unless a worker of version 0.1 may take it', () => {
  const seen = { ...settled, ...newPort('11') };
  const trusted = trustedWrite(seen, 'service', plan(seen, NOW));
  const [brief, full] = [true, false].map((workersAreCurrent) =>
    JSON.stringify(
      toStored({ observation: seen, cause: 'service', dueSince: 0, trusted }, workersAreCurrent),
    ),
  );
  expect(brief).not.toContain('selector');
  expect(JSON.parse(full).observation.service.spec.selector).toEqual({ app: 'shop' });
  for (const text of [brief, full])
    expect(parseSnapshot(text, { namespace: NAMESPACE, name: 'shop' })).toMatchObject({
      trusted: { status: { ports: [httpPort(81)] } },
      observation: { gateway: { metadata: { resourceVersion: '10' } } },
    });
});
