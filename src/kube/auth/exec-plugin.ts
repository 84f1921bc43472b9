import { readFileSync } from 'node:fs';
import { isatty } from 'node:tty';
import { codeOf } from '../../runtime/errors.js';
import type { ExecEntry } from '../kubeconfig-fields.js';
import type { Kubeconfig } from '../kubeconfig.js';
import { runPlugin } from './run-plugin.js';

/** Credentials from a plugin or an identity provider. */
export interface Issued {
  token?: string;
  pair?: { cert: string; key: string };
  /** As `Date.now()` counts. Infinity means until the server refuses them. */
  expiresAt: number;
}

interface ExecCredential {
  status?: Partial<
    Record<'token' | 'clientCertificateData' | 'clientKeyData' | 'expirationTimestamp', string>
  >;
}

/** Runs an `exec` plugin by the ExecCredential protocol. */
export async function runExecPlugin(
  exec: ExecEntry,
  kubeconfig: Kubeconfig,
  signal: AbortSignal,
): Promise<Issued> {
  const { command = '', args = [], apiVersion = 'client.authentication.k8s.io/v1beta1', installHint } = exec;
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive) {
    throw new Error(`the plugin ${command} has "interactiveMode: Always", but standard input is no terminal`);
  }
  const cluster = exec.provideClusterInfo ? clusterInfo(kubeconfig) : undefined;
  const env = {
    ...Object.fromEntries((exec.env ?? []).map(({ name = '', value = '' }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({
      kind: 'ExecCredential',
      apiVersion,
      spec: { cluster, interactive },
    }),
  };
  const { status } = (await runPlugin({ command, args, env, interactive }, signal).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw new Error(`the plugin ${command} is not installed${installHint ? ` (${installHint.trim()})` : ''}`);
  })) as ExecCredential;
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status ?? {};
  const pair = cert && key ? { cert, key } : undefined;
  if (!token && !pair)
    throw new Error(`the plugin ${command} gave neither a token nor a certificate with its key`);
  return { token, pair, expiresAt: Date.parse(expirationTimestamp ?? '') || Infinity };
}

function clusterInfo({ cluster }: Kubeconfig): object {
  const { 'certificate-authority': caFile, extensions, ...fields } = cluster;
  return {
    ...fields,
    ...(caFile && { 'certificate-authority-data': readFileSync(caFile, 'base64') }),
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}
