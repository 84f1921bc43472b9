import { existsSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { KubeClient } from '../../src/kube/client.js';
import { foreignKubeconfig } from '../../src/kube/kubeconfig.js';
import { KINDS } from '../support/objects.js';
import { useCluster } from '../support/servers.js';
import { startTcpProxy } from '../support/tcp-proxy.js';
import { NEVER, until } from '../support/wait.js';
import { connect } from './connect.js';

const cluster = await useCluster();

describe.concurrent('the client', () => {
  const ask = (client, signal = NEVER) => client.readText('/version', signal);

  test('sends one call after another over one connection', async (context) => {
    const { client, link } = await connect(cluster, context);
    for (let call = 0; call < 20; call++) await ask(client);
    expect(link.connections()).toBe(1);
  });

  test('gives up a whole pool of silent connections after one, and still answers the call', async (context) => {
    const { client, link } = await connect(cluster, context);
    await Promise.all([1, 2, 3, 4].map(() => ask(client)));
    const pooled = link.connections();
    link.silence();
    expect(await ask(client)).toContain('gitVersion');
    expect(pooled).toBeGreaterThan(1);
    await until('only the new connection to be left', () => link.open() === 1);
  });

  test('fails a call when new connections are silent too', async (context) => {
    const { client, link } = await connect(cluster, context);
    link.silence({ newToo: true });
    await expect(ask(client)).rejects.toThrow(/cannot reach the API server .*no answer in 4 s/);
  });

  test('leaves no connection to a proxy that never answers', async ({ onTestFinished }) => {
    const proxy = await startTcpProxy(cluster.plane.ports.api);
    proxy.silence({ newToo: true });
    const text = cluster
      .kubeconfigText()
      .replace(/^( +)server: /m, `$1proxy-url: http://127.0.0.1:${proxy.port}\n$&`);
    const client = new KubeClient(foreignKubeconfig(Buffer.from(text), false));
    onTestFinished(() => proxy.stop());
    await expect(ask(client)).rejects.toThrow(/cannot reach the API server/);
    expect(proxy.connections()).toBeGreaterThan(0);
    await until('its connections to close', () => proxy.open() === 0);
  });

  test('refuses a malformed client certificate before any connection is made', async (context) => {
    const user = { 'client-certificate-data': btoa('not PEM'), 'client-key-data': btoa('not PEM') };
    expect(() => foreignKubeconfig(Buffer.from(cluster.kubeconfigText({ user })), false)).toThrow(
      /no matching PEM pair/,
    );
    const { client } = await connect(cluster, context, user);
    await expect(ask(client)).rejects.toThrow(/cannot load the cluster's credentials/);
  });

  test('picks up a rotated token file once the old token is refused', async (context) => {
    const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }];
    const tokenFile = cluster.writeFile(`${await cluster.createAccount('before', rules)}\n`);
    const { client } = await connect(cluster, context, { tokenFile });
    const read = () =>
      client.get(KINDS.configMap, 'none', NEVER).then(
        () => 200,
        (error) => error.status,
      );
    await until('the first token to work', async () => (await read()) === 200);
    await cluster.delete('serviceAccount', 'before');
    await until('the first token to be refused', async () => (await read()) === 401);
    writeFileSync(tokenFile, `${await cluster.createAccount('after', rules)}\n`);
    await until('the second token to work', async () => (await read()) === 200, 20_000);
  });

  test('lets a caller stop while a credential plugin hangs', async (context) => {
    const marker = cluster.writeFile('');
    // It hangs until the cluster's folder goes, for two minutes at most.
    const script = 'touch "$0.started"; for _ in $(seq 120); do [ -e "$0" ] && sleep 1; done';
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: '/bin/sh',
      args: ['-c', script, marker],
    };
    const { client } = await connect(cluster, context, { exec });
    const caller = new AbortController();
    const call = ask(client, caller.signal);
    await until('the plugin to start', () => existsSync(`${marker}.started`));
    caller.abort();
    await expect(call).rejects.toThrow(/aborted/);
  });
});
