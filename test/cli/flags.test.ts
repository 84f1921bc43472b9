import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json';
import { createProgram } from '../../src/cli/program.js';
import { durationBetween, numberBetween, parseListen, parseSwitch } from '../../src/cli/values.js';
import { expectOneLineError } from '../support/one-line.js';
import { runCommand } from '../support/product.js';
import { NEVER } from '../support/wait.js';

const folder = mkdtempSync(join(tmpdir(), 'gateway-flags-'));
afterAll(() => rmSync(folder, { recursive: true }));
const broken = join(folder, 'broken');
writeFileSync(broken, 'users:\n- user: {token: hunter2\nclusters: [');

describe.concurrent('one line names the cause and the fix of', () => {
  test.for([
    ['an unknown flag', 'run --rate-limt 5', {}, /unknown option '--rate-limt'.*--rate-limit/],
    ['an unknown flag that holds a password', 'run --redis=redis://:hunter2@cache', {}, /unknown option/],
    ['an unknown command', 'wacth', {}, /unknown command 'wacth'.*watch/],
    ['a bad number', 'run --concurrency 1.5', {}, /--concurrency.*whole number from 1 to 1000/],
    [
      'a bad variable',
      'run',
      { GATEWAY_RECONCILER_RATE_LIMIT: '0' },
      /GATEWAY_RECONCILER_RATE_LIMIT.*number from/,
    ],
    [
      'a malformed REDIS_URL',
      'run',
      { REDIS_URL: 'redis://:hunter2@cache:port' },
      /REDIS_URL is malformed.*usual form/,
    ],
    ['watch with no Redis', 'watch', { REDIS_URL: '' }, /set REDIS_URL/],
    ['work with no Redis', 'work', {}, /set REDIS_URL/],
    ['a missing kubeconfig', 'run', {}, /kubeconfig .* does not exist; set KUBECONFIG/],
    ['a broken kubeconfig', 'release', { KUBECONFIG: broken }, /kubeconfig .* is broken.* line \d/],
    [
      'a missing kubeconfig, after a switch before a name',
      'explain --multicluster shop',
      {},
      /set KUBECONFIG/,
    ],
    ['a demo with no servers', 'demo', { PATH: folder }, /etcd is not on PATH.*npm start/],
  ])('%s', async ([, line, env, cause]: any) => {
    const [command, ...args] = line.split(' ');
    expectOneLineError(await runCommand(command, { args, env }), cause);
  });
});

test('--help names every command, and --version the version', async () => {
  const help = await runCommand('--help');
  for (const command of ['run', 'watch', 'work', 'demo', 'crds', 'status', 'explain', 'release']) {
    expect(help.stdout).toMatch(new RegExp(`^  ${command} `, 'm'));
  }
  expect(await runCommand('--version')).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' });
});

test('every flag has an environment variable', () => {
  const flags = createProgram(NEVER).commands.flatMap((command) => command.options);
  expect(flags.length).toBeGreaterThan(20);
  expect(flags.filter(({ envVar }) => !envVar)).toEqual([]);
});

test('durations are read as Go prints them', () => {
  const read = durationBetween(0, 1e9);
  const printed = ['1h30m', '10m0s', '1h0m0s', '1m30.5s', '0s', '0', '1500µs', '2000000ns', '+5s', '1h 30m'];
  expect(printed.map(read)).toEqual([5_400_000, 600_000, 3_600_000, 90_500, 0, 0, 2, 2, 5000, 5_400_000]);
  for (const bad of ['', 'm', '1h30', '-5s', '1d', '1.2.3s', '5 5', '.'])
    expect(() => read(bad), bad).toThrow(/1h30m/);
});

test('values are read as people type them', () => {
  expect([' 50 ', '1e+06', '.5'].map(numberBetween(0.01, 1e9, 'number'))).toEqual([50, 1e6, 0.5]);
  expect(['30', '1.5m', '500ms'].map(durationBetween(0, 1e9))).toEqual([30_000, 90_000, 500]);
  expect(['false', 'False', '0', 'YES'].map(parseSwitch)).toEqual([false, false, false, true]);
  expect([':80', '81', '[::1]:82'].map(parseListen)).toEqual([
    { host: '0.0.0.0', port: 80 },
    { host: '127.0.0.1', port: 81 },
    { host: '::1', port: 82 },
  ]);
  for (const ambiguous of ['1,000', '0x10', '', '5/s'])
    expect(() => numberBetween(0, 1e9, 'number')(ambiguous)).toThrow();
});
