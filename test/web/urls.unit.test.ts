import { expect, test } from 'vitest';
import { urlsOf } from '../../src/inspect/urls.js';

const HTTP = { name: 'http', port: 80, nodePort: 30080 };
const HTTPS = { name: 'https', port: 443, nodePort: 30443 };

const pod = (hostIP, ready = true, phase = 'Running'): any => ({
  status: { hostIP, phase },
  digest: { ready },
});

function urls(spec, pods = [], ingress = undefined) {
  const metadata = { name: 'shop', namespace: 'edge' };
  return urlsOf({ metadata, spec: { ports: [HTTP], ...spec }, status: { loadBalancer: { ingress } } }, pods)
    .urls;
}

test("a load balancer's addresses come first, with the Service's own ports", () => {
  const ingress = [{ ip: '2001:db8::1', hostname: 'lb.example.com' }];
  expect(urls({ type: 'LoadBalancer', ports: [HTTPS, HTTP] }, [pod('10.0.0.1')], ingress)).toEqual([
    'http://[2001:db8::1]',
    'https://[2001:db8::1]',
    'http://lb.example.com',
    'https://lb.example.com',
  ]);
});

test('with no address, the node of a ready pod is used with the node port', () => {
  const pods = [pod('10.0.0.1', false), pod('10.0.0.3'), pod('10.0.0.2')];
  expect(urls({ type: 'LoadBalancer' }, pods)).toEqual(['http://10.0.0.2:30080']);
  expect(urls({}, [pod('10.0.0.1', false, 'Failed'), pod('10.0.0.4', false)])).toEqual([
    'http://10.0.0.4:30080',
  ]);
});

test("with no node or no node port, the Service's DNS name is used", () => {
  expect(urls({}, [pod(undefined, false, 'Pending')])).toEqual(['http://shop.edge.svc']);
  expect(urls({ ports: [{ name: 'http', port: 8080 }] }, [pod('10.0.0.1')])).toEqual([
    'http://shop.edge.svc:8080',
  ]);
});

test.each([
  [{ name: 'dns', port: 53, protocol: 'UDP' }, 'udp://shop.edge.svc:53'],
  [{ name: 'dns', port: 53, protocol: 'TCP' }, 'tcp://shop.edge.svc:53'],
  [{ name: 'https', port: 443, protocol: 'UDP' }, 'udp://shop.edge.svc:443'],
  [{ name: 'admin', port: 9443, appProtocol: 'https' }, 'https://shop.edge.svc:9443'],
  [{ name: 'https', port: 80 }, 'https://shop.edge.svc:80'],
  [{ port: 443 }, 'https://shop.edge.svc'],
])('the port %j gives %s', (port, url) => {
  expect(urls({ ports: [port] })).toEqual([url]);
});

test('a gateway with no Service has no URL', () => {
  expect(urlsOf(undefined, [pod('10.0.0.1')]).urls).toEqual([]);
});
