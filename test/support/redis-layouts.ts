import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../src/demo/free-port.js';
import { execute, program } from './programs.js';
import { startRedis } from './redis.js';
import { until } from './wait.js';

/** A master, a replica and one Sentinel. */
export async function startSentinel({ password = '', sentinelPassword = '' } = {}) {
  const shared = ['--repl-diskless-sync-delay', '0', '--user', 'replica', 'on', '>copy', '+@all', '~*'];
  const master = await startRedis(shared, undefined, { password });
  const follow = ['--replicaof', '127.0.0.1', String(master.port), '--masteruser', 'replica'];
  const replica = await startRedis([...shared, ...follow, '--masterauth', 'copy'], undefined, { password });
  await until('the replica', async () => /master_link_status:up/.test(await replica.call('INFO')));
  const config = [
    `sentinel monitor main 127.0.0.1 ${master.port} 1`,
    'sentinel down-after-milliseconds main 2000',
    password && `sentinel auth-pass main ${JSON.stringify(password)}`,
  ].join('\n');
  const sentinel = await startRedis(['--sentinel'], undefined, { password: sentinelPassword, config });
  await until('Sentinel to know the replica', async () =>
    (await sentinel.call('SENTINEL', 'REPLICAS', 'main'))[0].includes('ok'),
  );
  return {
    master,
    replica,
    sentinel,
    hosts: `127.0.0.1:${sentinel.port}`,
    url: `redis+sentinel://127.0.0.1:${sentinel.port}/main`,
    /** From now on the replica misses every write. */
    async stopReplication() {
      await master.call('ACL', 'SETUSER', 'replica', 'off');
      await master.call('CLIENT', 'KILL', 'TYPE', 'replica');
    },
    untilPromoted: () => until('the failover', async () => (await replica.call('ROLE'))[0] === 'master'),
    stop: () => Promise.all([sentinel, master, replica].map((server) => server.stop())),
  };
}

/** Three masters that share the slots. */
export async function startRedisCluster({ password = '' } = {}) {
  const all = [];
  async function startNode() {
    const bus = await freePort();
    const flags = ['--cluster-enabled', 'yes', '--cluster-port', String(bus), '--masterauth', password];
    const node = await startRedis([...flags, '--repl-diskless-sync-delay', '0'], undefined, { password });
    for (const other of all) await other.call('CLUSTER', 'MEET', '127.0.0.1', node.port, bus);
    all.push(node);
    return node;
  }
  const untilWhole = (node) =>
    until('the Redis Cluster', async () => /cluster_state:ok/.test(await node.call('CLUSTER', 'INFO')));

  const nodes = [await startNode(), await startNode(), await startNode()];
  for (const [at, node] of nodes.entries())
    await node.call('CLUSTER', 'ADDSLOTSRANGE', at * 5462, Math.min(16383, at * 5462 + 5461));
  await Promise.all(nodes.map(untilWhole));
  return {
    nodes,
    hosts: nodes.map(({ port }) => `127.0.0.1:${port}`).join(','),
    /** Gives a master a replica, makes the master hang, and has the replica take over. */
    async failOver(master) {
      const [replica, id] = await Promise.all([startNode(), master.call('CLUSTER', 'MYID')]);
      await untilWhole(replica);
      await replica.call('CLUSTER', 'REPLICATE', id);
      await until('the replica', async () => /master_link_status:up/.test(await replica.call('INFO')));
      process.kill(master.pid, 'SIGSTOP');
      await replica.call('CLUSTER', 'FAILOVER', 'TAKEOVER');
    },
    stop: () => Promise.all(all.map((node) => node.stop())),
  };
}

/** A certificate for 127.0.0.1 and localhost that is its own authority. */
export async function makeCertificate() {
  const folder = mkdtempSync(join(tmpdir(), 'gateway-test-tls-'));
  const [certFile, keyFile, configFile] = ['cert.pem', 'key.pem', 'cnf'].map((name) => join(folder, name));
  writeFileSync(configFile, '[req]\ndistinguished_name=name\n[name]\n');
  const request = 'req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=redis';
  const files = ['-config', configFile, '-keyout', keyFile, '-out', certFile];
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost'];
  const made = await execute(program('openssl'), [...request.split(' '), ...files, ...names]);
  assert.equal(made.code, 0, made.stderr);
  return { certFile, keyFile, stop: () => rmSync(folder, { recursive: true, force: true }) };
}

/** A server with a TLS port. Its own certificate also serves as a client's, where it wants one. */
export async function startTlsRedis({ password = '', clientCertificate = false } = {}) {
  const { certFile: caFile, keyFile, stop } = await makeCertificate();
  const port = await freePort();
  const tls = ['--tls-port', String(port), '--tls-cert-file', caFile, '--tls-key-file', keyFile];
  const clients = clientCertificate ? ['--tls-ca-cert-file', caFile] : ['--tls-auth-clients', 'no'];
  const server = await startRedis([...tls, ...clients], undefined, { password });
  return {
    caFile,
    keyFile,
    call: server.call,
    hosts: `127.0.0.1:${port}`,
    stop: () => server.stop().then(stop),
  };
}
