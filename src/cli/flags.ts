import { Option } from 'commander';
import type { Mode } from '../gateway/objects/types.js';
import { DEFAULT_SETTINGS } from '../providers/settings.js';
import { DEFAULT_RATE_LIMIT } from '../serve/config.js';
import type { ListenAddress } from '../web/server.js';
import {
  durationBetween,
  numberBetween,
  oneOf,
  parseListen,
  parseNamespace,
  parsePrefix,
  parseSwitch,
} from './values.js';

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  namespace: string;
  systemNamespace?: string;
  mode: Mode;
  multicluster?: boolean;
  allowUnsafeKubeconfigs?: boolean;
}

export interface ProcessFlags {
  listen: ListenAddress;
  rateLimit?: number;
  concurrency: number;
  resyncPeriod: number;
  shutdownGrace: number;
  traefik?: boolean;
  traefikImage: string;
  dashboardActions?: boolean;
  logLevel: string;
  logFormat?: 'json' | 'text';
}

export interface RedisFlags {
  redisUrl?: string;
  redisCaFile?: string;
  redisCertFile?: string;
  redisKeyFile?: string;
  redisPrefix: string;
}

export function clusterFlags(): Option[] {
  return [
    flag('--kubeconfig <file>', "the cluster's kubeconfig; else the pod's account, else ~/.kube/config").env(
      'KUBECONFIG',
    ),
    flag('--context <name>', "the kubeconfig's context; else its current one"),
    flag('-n, --namespace <name>', 'the gateway namespace', parseNamespace, 'kubegems-gateway'),
    flag(
      '--system-namespace <name>',
      "holds the Lease and member Secrets; else the pod's own, else --namespace",
      parseNamespace,
    ),
    flag(
      '--mode <full|status>',
      '"status" writes nothing but gateway status',
      oneOf('full', 'status'),
      'full',
    ),
    toggle('--multicluster', 'follow the member clusters that Secrets name'),
    toggle('--allow-unsafe-kubeconfigs', "let members' kubeconfigs run programs and read local files"),
  ];
}

export function processFlags(logLevel = 'info'): Option[] {
  return [
    flag(
      '--listen <host:port>',
      'the address for probes, metrics and the dashboard',
      parseListen,
      '127.0.0.1:8080',
    ),
    flag(
      '--rate-limit <n>',
      `reconciles a second for each cluster, across all workers (default: ${DEFAULT_RATE_LIMIT})`,
      numberBetween(0.01, 1e9, 'number'),
    ),
    flag(
      '--concurrency <n>',
      'parallel reconciles in one worker, for each cluster',
      numberBetween(1, 1000, 'whole number'),
      '16',
    ),
    flag(
      '--resync-period <time>',
      'how often everything is listed and planned again',
      durationBetween(1000, 86_400_000),
      '10m',
    ),
    flag(
      '--shutdown-grace <time>',
      'how long running reconciles may take to finish on a stop',
      durationBetween(0, 600_000),
      '5s',
    ),
    toggle('--traefik', 'make the gateways of the provider traefik; on, unless it is set to false'),
    flag(
      '--traefik-image <image>',
      'their image, unless a gateway names its own',
      (text) => text.trim(),
      DEFAULT_SETTINGS.traefikImage,
    ),
    toggle('--dashboard-actions', 'let the dashboard reconcile, pause and resume'),
    flag(
      '--log-level <level>',
      'error, warn, info or debug',
      oneOf('error', 'warn', 'info', 'debug'),
      logLevel,
    ),
    flag('--log-format <json|text>', 'else text on a terminal, and JSON elsewhere', oneOf('json', 'text')),
  ];
}

export function redisFlags(): Option[] {
  return [
    // Parsed later: commander would quote a bad value, password and all.
    flag('--redis-url <url>', 'redis://, rediss://, redis+sentinel:// or redis+cluster://').env('REDIS_URL'),
    flag('--redis-ca-file <file>', "the authority behind Redis's certificate"),
    flag('--redis-cert-file <file>', 'our client certificate, for a Redis that wants one'),
    flag('--redis-key-file <file>', "that certificate's private key"),
    flag('--redis-prefix <text>', 'the start of all our Redis keys', parsePrefix, 'gateway-reconciler'),
  ];
}

export function dryRunFlag(): Option {
  return toggle('--dry-run', 'log the writes that are due, and make none');
}

/** `--rate-limit` can also be given as GATEWAY_RECONCILER_RATE_LIMIT. */
export function flag(
  flags: string,
  description: string,
  parse?: (text: string) => unknown,
  preset?: string,
): Option {
  const option = new Option(flags, description);
  option.env(`GATEWAY_RECONCILER_${option.name().toUpperCase().replaceAll('-', '_')}`);
  if (parse) option.argParser(parse);
  return preset === undefined ? option : option.default(parse?.(preset), preset);
}

/** A switch that also takes a value. Otherwise its variable would turn it on even when set to "false". */
export function toggle(name: string, description: string): Option {
  return flag(`${name} [=false]`, description, parseSwitch).preset('true');
}
