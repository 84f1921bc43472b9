import { expect, test } from 'vitest';
import { mayTrustSnapshot } from '../../src/worker/fast-path.js';
import { dueWrites as plan } from '../../src/providers/providers.js';
import { httpPort, service } from '../support/objects.js';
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
