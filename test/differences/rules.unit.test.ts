import { describe, expect, test } from 'vitest';
import { trimIngress } from '../../src/gateway/objects/ingress.js';
import { differencesOf, ingressDifferences } from '../../src/providers/traefik/differences/differences.js';
import { MAX_NAMESPACES } from '../../src/providers/traefik/namespaces.js';
import { gateway, service } from '../support/objects.js';
import { numbered } from '../support/wait.js';
import { backend, ingress, loose, PREFIX } from './ingresses.js';

const P = '--providers.kubernetesingressnginx';

const ofIngress = (annotations, options = {}, args = []) =>
  ingressDifferences(trimIngress(ingress('web', annotations, options)), args);

function ofGateway({ spec = {}, ingresses = [], serviceSpec = undefined, moved = false }) {
  return differencesOf({
    gateway: gateway('edge', spec),
    service: serviceSpec && service('edge', serviceSpec),
    ingresses: ingresses.map(trimIngress),
    servedNamespaces: new Set(['shop']),
    moved,
  });
}

const ofSettings = (configMapData, args = []) => ofGateway({ spec: { configMapData, traefik: { args } } });
const subjects = (differences) => differences.map(({ subject }) => subject.replace(PREFIX, ''));

describe('annotations', () => {
  test.each([
    { 'ssl-redirect': 'False', 'proxy-body-size': '8M', 'proxy-read-timeout': '300' },
    { 'auth-type': 'basic', 'auth-secret': 'users', 'auth-realm': 'Staff only' },
    { 'auth-type': 'digest', 'auth-secret': 'shop/users' },
    { 'auth-url': 'https://$host/auth', 'auth-signin': 'https://${host}/in?rd=$escaped_request_uri' },
    { 'whitelist-source-range': '10.0.0.0/8, 192.0.2.1,::/0' },
    { 'enable-cors': 'true', 'cors-allow-origin': 'https://a.test, https://b.test' },
    { 'backend-protocol': 'GRPC', 'proxy-request-buffering': 'off' },
    { 'enable-modsecurity': 'false', 'load-balance': 'round_robin', 'server-snippet': '' },
    { 'rewrite-target': '/' },
  ])('finds nothing in %j', (annotations) => {
    expect(ofIngress(annotations)).toEqual([]);
  });

  test.each([
    ['denylist-source-range', '192.0.2.0/24', true, /ignores.*get in/],
    ['enable-modsecurity', 'true', true, /firewall is gone/],
    ['auth-tls-match-cn', 'CN=ops', true, /client certificate/],
    ['limit-rate', '100', true, /limit is gone/],
    ['ssl-ciphers', 'HIGH', true, /TLS/],
    ['configuration-snippet', 'deny all;', true, /404/],
    ['server-snippet', 'return 403;', true, /404/],
    ['stream-snippet', 'server {}', true, /ignores/],
    ['force-ssl-redirect', '1', true, /value/],
    ['whitelist-source-range', '10.0.0.0/33', true, /value/],
    ['auth-secret', 'other/users', true, /own namespace/],
    ['auth-tls-secret', 'ca', true, /own namespace/],
    ['auth-type', 'basic', true, /no auth-secret/],
    ['auth-url', 'http://auth/$hostile', true, /value/],
    ['proxy-ssl-server-name', 'on', true, /host name/],
    ['invented-next-year', 'x', false, /ignores/],
    ['constructor', 'x', false, /ignores/],
    ['mirror-target', 'https://copy.test', false, /ignores/],
    ['load-balance', 'ewma', false, /ignores/],
    ['affinity-canary-behavior', 'legacy', false, /ignores/],
    ['backend-protocol', 'FCGI', false, /value/],
    ['backend-protocol', 'GRPCS', false, /streaming/],
    ['proxy-read-timeout', '60s', false, /value/],
    ['proxy-body-size', '8MB', false, /value/],
    ['permanent-redirect', 'https://new.test$request_uri', false, /value/],
    ['upstream-hash-by', '$binary_remote_addr', false, /value/],
    ['cors-allow-origin', 'https://*.shop.test', false, /value/],
    ['server-alias', '~^www\\d+', false, /value/],
    ['custom-http-errors', '404', false, /error pages/],
  ])('reports %s: %s', (name, value, protects, problem) => {
    expect(ofIngress({ [name]: value })).toEqual([
      {
        kind: 'Ingress',
        namespace: 'shop',
        name: 'web',
        subject: PREFIX + name,
        protects,
        problem: expect.stringMatching(problem),
        advice: expect.stringMatching(/\w.*\.$/),
      },
    ]);
  });

  test('passes over annotations that nginx does not read either', () => {
    const object = ingress('web');
    object.metadata.annotations = { 'nginx.org/proxy-buffering': 'false', 'cert-manager.io/issuer': 'ca' };
    expect(ingressDifferences(object)).toEqual([]);
    expect(trimIngress(object).metadata.annotations).toBeUndefined();
  });

  test('reports annotations that work alone but not together', () => {
    const auth = { 'auth-type': 'basic', 'auth-secret': 'users' };
    expect(subjects(ofIngress({ ...auth, 'enable-cors': 'true' }))).toEqual(['enable-cors']);
    expect(ofIngress({ ...auth, 'ssl-passthrough': 'true' })).toMatchObject([{ protects: true }]);
  });

  test('reports custom headers until the gateway allows some', () => {
    const annotations = { 'custom-headers': 'shop/headers' };
    const [{ args }] = ofIngress(annotations);
    expect(ofIngress(annotations, {}, args), 'the placeholder, copied as it stands').toHaveLength(1);
    expect(ofIngress(annotations, {}, [`${P}.globalallowedresponseheaders=X-Frame-Options`])).toEqual([]);
  });
});

describe('paths and backends', () => {
  test.each([
    ['/$2', '/api(/|$)(.*)', []],
    ['/$1', '/api(/.*)?', []],
    ['/new', '/old$', []],
    ['https://new.test/', '/old', []],
    ['/', '/app', ['path web.test/app']],
    ['/app', '/', ['path web.test/']],
    ['/$1', '/api(/|$)', ['path web.test/api(/|$)']],
    ['/find?q=$1', '/(.*)', ['rewrite-target']],
    ['/$1_old', '/(.*)', ['rewrite-target']],
  ])('judges the rewrite to %s of %s', (target, path, expected) => {
    expect(subjects(ofIngress({ 'rewrite-target': target }, { paths: [loose(path)] }))).toEqual(expected);
  });

  test.each([
    ['/(?!admin).*', 1],
    ['/(a)\\1', 1],
    ['/a++', 1],
    ['/(?:a|b)/[*+]+/\\++/\\(?=', 0],
  ])("knows whether Go's regular expressions take %s", (path, count) => {
    expect(ofIngress({ 'use-regex': 'true' }, { paths: [loose(path)] })).toHaveLength(count);
  });

  test('reports a backend that is no Service', () => {
    const resource = { resource: { kind: 'Bucket', name: 'files' } };
    const rules = [{ http: { paths: [{ path: '/', pathType: 'Prefix', backend: resource }] } }];
    expect(subjects(ofIngress({}, { spec: { rules, defaultBackend: resource } }))).toEqual([
      'path /',
      'spec.defaultBackend',
    ]);
  });

  test('reports a default backend that would lose its password, or all hosts but one', () => {
    const spec = { defaultBackend: backend() };
    const auth = { 'auth-type': 'basic', 'auth-secret': 'users' };
    expect(ofIngress({}, { spec })).toEqual([]);
    expect(ofIngress(auth, { spec })).toMatchObject([{ subject: 'spec.defaultBackend', protects: true }]);
    expect(
      ofIngress({}, { spec: { ...spec, rules: [{ host: 'a.test' }, { host: 'b.test' }] } }),
    ).toHaveLength(1);
  });

  test('reports what nginx matches loosely, but only before the move', () => {
    const ingresses = [
      ingress('a', {}, { paths: [loose('/'), loose('/dir/'), loose('/app')] }),
      ingress('b', { 'use-regex': 'true' }, { paths: [loose('/app')] }),
      ingress('c', {}, { host: 'b.test', paths: [loose('/same-host'), ['/exact', 'Exact']] }),
      ingress('d', { 'ssl-passthrough': 'true' }),
    ];
    expect(subjects(ofGateway({ ingresses }))).toEqual([
      'path a.test/app',
      'path b.test/exact',
      'ssl-passthrough',
    ]);
    expect(ofGateway({ ingresses, moved: true })).toEqual([]);
  });

  test('reports a path whose requests a longer rule would take', () => {
    const host = 'shop.test';
    const allowList = { 'whitelist-source-range': '10.0.0.0/8' };
    const found = ofGateway({
      ingresses: [
        ingress(
          'site',
          {},
          { host, paths: ['/', ['/same', 'Exact'], ['/long-enough-to-win', 'Exact', 'other']] },
        ),
        ingress('admin', allowList, { host, paths: [['/admin', 'Exact']] }),
        ingress('docs', {}, { host: 'docs.example' }),
        ingress('wild', {}, { host: '*.example', paths: ['/api'] }),
        ingress('rest', {}, { host: '' }),
      ],
    });
    expect(found).toMatchObject([
      { name: 'admin', protects: true, problem: expect.stringContaining('shop/site') },
      { name: 'docs', protects: false, problem: expect.stringContaining('shop/wild') },
    ]);
  });

  test("reports a redirect to HTTPS that comes from another Ingress's TLS", () => {
    const host = 'shop.test';
    const ingresses = [
      ingress('secure', {}, { host, spec: { tls: [{ hosts: [host] }] } }),
      ingress('borrows', {}, { host, paths: ['/a'] }),
      ingress('declines', { 'ssl-redirect': 'false' }, { host, paths: ['/b'] }),
      ingress('solver', {}, { host, paths: ['/.well-known/acme-challenge/x'] }),
    ];
    expect(ofGateway({ ingresses })).toMatchObject([{ name: 'borrows', protects: true }]);
  });

  test('reports a path that two Ingresses have, unless one is a canary', () => {
    const host = 'shop.test';
    const guarded = ingress('a', { 'auth-url': 'http://auth.test' }, { host });
    expect(
      ofGateway({ ingresses: [guarded, ingress('b', {}, { host, paths: [loose('/')] })] }),
    ).toMatchObject([
      { name: 'b', protects: true, problem: expect.stringContaining('shop/a has the same path') },
    ]);
    expect(ofGateway({ ingresses: [guarded, ingress('b', { canary: 'true' }, { host })] })).toEqual([]);
  });

  test('reports client certificates on a host that two Ingresses share', () => {
    const guarded = ingress('a', { 'auth-tls-secret': 'shop/ca' }, { paths: ['/one', '/two'] });
    const other = ingress('b', {}, { host: 'a.test' });
    expect(ofGateway({ ingresses: [guarded] })).toEqual([]);
    expect(ofGateway({ ingresses: [guarded, other] })).toMatchObject([{ name: 'a', protects: true }]);
  });
});

describe('configMapData', () => {
  const both = (option) => [`--entrypoints.web.${option}`, `--entrypoints.websecure.${option}`];

  test.each([
    [{ 'proxy-body-size': '50m' }, [`${P}.proxybodysize=52428800`]],
    [{ 'proxy-body-size': '0' }, [`${P}.proxybodysize=0`]],
    [{ 'proxy-read-timeout': '300' }, [`${P}.proxyreadtimeout=300`]],
    [{ 'proxy-request-buffering': 'off' }, [`${P}.proxyrequestbuffering=false`]],
    [{ 'use-forwarded-headers': 'true' }, both('forwardedheaders.insecure=true')],
    [
      { 'use-proxy-protocol': 'true', 'proxy-real-ip-cidr': '10.0.0.0/8, 192.0.2.1' },
      both('proxyprotocol.trustedips=10.0.0.0/8,192.0.2.1'),
    ],
    [{ 'disable-access-log': 'true' }, ['--accesslog=false']],
  ])('prints the arguments for %j, until all of them are given', (settings, args) => {
    expect(ofSettings(settings)).toMatchObject([{ kind: 'TenantGateway', name: 'edge', args }]);
    expect(ofSettings(settings, args.slice(1))).toHaveLength(1);
    expect(ofSettings(settings, args)).toEqual([]);
  });

  test('reads arguments as Traefik does', () => {
    const settings = { 'proxy-read-timeout': '300' };
    const name = '--providers.kubernetesIngressNGINX.proxyReadTimeout';
    expect(ofSettings(settings, [name, '300'])).toEqual([]);
    expect(ofSettings(settings, [`${name}=300`, `${name}=30`])).toHaveLength(1);
  });

  test('finds nothing in settings that ask for what Traefik does anyway', () => {
    const settings = {
      'proxy-body-size': '1m',
      'use-gzip': 'false',
      'use-proxy-protocol': 'false',
      hsts: 'false',
    };
    expect(ofSettings({ ...settings, 'block-cidrs': '', 'allow-snippet-annotations': 'true' })).toEqual([]);
  });

  test('reports every other setting, protections first', () => {
    const found = ofSettings({
      'a-new-one': 'x',
      'proxy-read-timeout': 'soon',
      'use-gzip': 'true',
      'whitelist-source-range': '10.0.0.0/8',
      'enable-modsecurity': 'true',
    });
    expect(found.map(({ subject, protects, args }) => [subject, protects, args])).toEqual([
      ['configMapData.enable-modsecurity', true, undefined],
      ['configMapData.whitelist-source-range', true, undefined],
      ['configMapData.a-new-one', false, undefined],
      ['configMapData.proxy-read-timeout', false, undefined],
      ['configMapData.use-gzip', false, undefined],
    ]);
  });

  test('reports allow lists that would be checked against the address of a proxy in front', () => {
    const ingresses = [ingress('web', { 'whitelist-source-range': '10.0.0.0/8' })];
    const withArgs = (...args) => ({
      configMapData: { 'use-forwarded-headers': 'true' },
      traefik: { args: [...both('forwardedheaders.insecure'), ...args] },
    });
    expect(ofGateway({ spec: withArgs(), ingresses })).toMatchObject([{ protects: true }]);
    expect(ofGateway({ spec: withArgs(`${P}.ipallowliststrategy.depth=1`), ingresses })).toEqual([]);
  });
});

describe('the Service', () => {
  const [http, https] = [
    { name: 'http', port: 80 },
    { name: 'https', port: 443 },
  ];
  const found = (spec, serviceSpec) =>
    ofGateway({ spec, serviceSpec: { type: 'NodePort', ...serviceSpec } }).map(
      ({ kind, subject }) => `${kind}: ${subject}`,
    );

  test('reports each extra port once, on the object that asks for it', () => {
    const pinned = [
      { name: 'mysql', port: 3306 },
      { name: 'alias', port: 8080, targetPort: 80 },
    ];
    const ports = [http, https, ...pinned, { name: 'by-hand', port: 9000 }];
    expect(found({ service: { ports: pinned } }, { ports })).toEqual([
      'Service: port 9000 (by-hand)',
      'TenantGateway: port 3306 (mysql)',
    ]);
  });

  test('reports a port number that the move would change, until it is pinned', () => {
    const ports = [{ name: 'http', port: 8080 }, https];
    expect(found({}, { ports })).toEqual(['Service: port 8080 (http)']);
    expect(found({ service: { ports } }, { ports })).toEqual([]);
  });

  test('reports a type that the move would lower, and none that it would raise', () => {
    expect(found({}, { type: 'LoadBalancer' })).toEqual(['Service: type LoadBalancer']);
    expect(found({ type: 'LoadBalancer' }, {})).toEqual([]);
  });
});

test('reports an Ingress in a namespace that is not served, and names the label', () => {
  const ingresses = [ingress('web'), ingress('blog', {}, { namespace: 'press' })];
  expect(ofGateway({ ingresses })).toMatchObject([
    { namespace: 'press', name: 'blog', advice: expect.stringContaining('gems.kubegems.io/tenant=acme') },
  ]);
});

test('names the limit, and not the label, when the gateway can take no more namespaces', () => {
  const servedNamespaces = new Set(numbered('team', MAX_NAMESPACES));
  const subject = {
    gateway: gateway('edge'),
    service: undefined,
    ingresses: [ingress('web')],
    servedNamespaces,
  };
  expect(differencesOf(subject)).toMatchObject([
    { advice: expect.stringContaining(`limit of ${MAX_NAMESPACES}`) },
  ]);
});

test('gives the same list in whatever order the Ingresses come, with protections first', () => {
  const ingresses = [
    ingress('a', { 'mirror-target': 'x' }),
    ingress('b', {}, { host: 'z.test' }),
    ingress('c', {}, { host: 'z.test' }),
    ingress('z', { 'denylist-source-range': '192.0.2.1' }, { paths: [['/x', 'Exact']] }),
  ];
  const found = ofGateway({ ingresses });
  expect(found.map(({ name }) => name)).toEqual(['z', 'a', 'c', 'z']);
  expect(ofGateway({ ingresses: ingresses.toReversed() })).toEqual(found);
});

test('quotes no value of an annotation or a setting', () => {
  const secret = (names) => Object.fromEntries(names.map((name) => [name, 'https://me:hunter2@x/$hunter2']));
  const annotations = secret(['auth-url', 'auth-secret', 'server-snippet', 'custom-headers', 'unknown']);
  const settings = secret(['global-auth-url', 'proxy-real-ip-cidr', 'proxy-next-upstream', 'http-snippet']);
  const found = ofGateway({
    spec: { configMapData: { ...settings, 'use-proxy-protocol': 'true' } },
    ingresses: [ingress('web', annotations)],
  });
  expect(found).toHaveLength(9);
  expect(JSON.stringify(found)).not.toContain('hunter2');
});

test('takes the class from the old annotation only where the field is absent', () => {
  const classOf = (className) => {
    const object = ingress('web', {}, { spec: { ingressClassName: className } });
    object.metadata.annotations = { 'kubernetes.io/ingress.class': 'old' };
    return trimIngress(object).spec.ingressClassName;
  };
  expect([classOf(undefined), classOf('new')]).toEqual(['old', 'new']);
});
