import { describe, expect, test } from 'vitest';
import { deploymentRequests } from '../../src/gateway/deployment-handler.js';
import { serviceRequests } from '../../src/gateway/service-handler.js';
import { controllerOwner, deployment, httpPort, NAMESPACE, service } from '../support/objects.js';
import { stored } from './observations.js';

const SHOP = [{ namespace: NAMESPACE, name: 'shop' }];

describe('a Service', () => {
  const old = stored(service('shop', { type: 'LoadBalancer' }));
  const changed = (spec = {}, metadata = {}, status?) => ({
    old,
    current: { ...stored(service('shop', { type: 'LoadBalancer', ...spec }, metadata)), status },
    listed: false,
  });

  test('is requested when it is created, and when it is deleted', () => {
    expect(serviceRequests({ current: old, listed: false })).toEqual(SHOP);
    expect(serviceRequests({ old, listed: false })).toEqual(SHOP);
  });

  test.for([
    ['port', changed({ ports: [httpPort(81)] })],
    ['nodePort', changed({ ports: [httpPort(80, { nodePort: 30080 })] })],
    ['protocol', changed({ ports: [httpPort(80, { protocol: 'UDP' })] })],
    ['type', changed({ type: 'NodePort' })],
    ['external IPs', changed({ externalIPs: ['192.0.2.1'] })],
    ['load balancer', changed({}, {}, { loadBalancer: { ingress: [{ hostname: 'lb.example.com' }] } })],
    ['selector', changed({ selector: { app: 'other' } })],
    ['conditions', changed({}, {}, { conditions: [{ type: 'LoadBalancerPortsError', status: 'True' }] })],
    ['deletionTimestamp', changed({}, { deletionTimestamp: '2026-01-02T03:04:05Z' })],
    ['owners', changed({}, { ownerReferences: [] })],
  ])('is requested when its %s changes', ([, change]: any) => {
    expect(serviceRequests(change)).toEqual(SHOP);
  });

  test('is requested for the old and the new owner', () => {
    const change = changed({}, { ownerReferences: [controllerOwner('blog')] });
    expect(serviceRequests(change).map(({ name }) => name)).toEqual(['shop', 'blog']);
  });

  test('is not requested for a label or an annotation', () => {
    expect(serviceRequests(changed({}, { labels: { a: 'b' }, annotations: { c: 'd' } }))).toEqual([]);
  });
});

describe('a Deployment', () => {
  const old = stored(deployment('shop'));
  const requests = (changes) => deploymentRequests({ old, current: { ...old, ...changes }, listed: false });

  test('is requested when its availability, replicas or image change', () => {
    const template = { spec: { containers: [{ name: 'nginx', image: 'nginx:2' }] } };
    expect(requests({ status: { availableReplicas: 1 } })).toEqual(SHOP);
    expect(requests({ spec: { ...old.spec, replicas: 2 } })).toEqual(SHOP);
    expect(requests({ spec: { ...old.spec, template } })).toEqual(SHOP);
  });

  test('is not requested for the other steps of a rollout', () => {
    expect(requests({ status: { availableReplicas: 0, updatedReplicas: 1 } })).toEqual([]);
  });
});
