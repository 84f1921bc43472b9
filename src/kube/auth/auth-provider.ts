import { messageOf } from '../../runtime/errors.js';
import type { KubeconfigSource } from '../kubeconfig.js';
import type { Issued } from './exec-plugin.js';
import { expiryOf, type ProviderConfig, refreshOidcTokens } from './oidc.js';
import { runPlugin } from './run-plugin.js';

/** Tokens that could not be written to the kubeconfig, with the refresh token that it still has. */
const unsaved = new WeakMap<KubeconfigSource, { stored: string | undefined; tokens: ProviderConfig }>();

/** The token of the user's `auth-provider`. The kubeconfig is read again, since kubectl may have renewed it. */
export async function providerToken(source: KubeconfigSource, signal: AbortSignal): Promise<Issued> {
  const { user, saveProviderConfig } = source();
  const stored = (user['auth-provider']?.config ?? {}) as ProviderConfig;
  if (user['auth-provider']?.name !== 'oidc') return cloudToken(stored, signal);
  const newer = unsaved.get(source);
  const config = { ...stored, ...(newer?.stored === stored['refresh-token'] && newer?.tokens) };
  const current = { token: config['id-token'], expiresAt: expiryOf(config['id-token']) };
  if (current.expiresAt > Date.now()) return current;
  const tokens = await refreshOidcTokens(config, signal).catch((error: unknown) => {
    throw new Error(
      `the id-token of "auth-provider: oidc" has expired, and cannot be refreshed: ${messageOf(error)}`,
    );
  });
  unsaved.set(source, { stored: stored['refresh-token'], tokens });
  try {
    // Many providers accept a refresh token only once, so kubectl needs the new one too.
    saveProviderConfig?.(tokens);
    if (saveProviderConfig) unsaved.delete(source);
  } catch (error) {
    process.emitWarning(`cannot save the refreshed OIDC tokens in the kubeconfig: ${messageOf(error)}`);
  }
  return { token: tokens['id-token'], expiresAt: expiryOf(tokens['id-token']) };
}

/** The `gcp` and `azure` providers: a stored token, and once that has expired, the one that `cmd-path` prints. */
async function cloudToken(config: ProviderConfig, signal: AbortSignal): Promise<Issued> {
  const { 'access-token': token, 'cmd-path': command, 'cmd-args': args = '' } = config;
  const expiresAt = Date.parse(config.expiry ?? '') || Number(config['expires-on']) * 1000 || Infinity;
  if (token && expiresAt > Date.now()) return { token, expiresAt };
  if (!command) throw new Error('the "auth-provider" has no current access-token; change to an exec plugin');
  const output = await runPlugin({ command: '/bin/sh', args: ['-c', `exec "$0" ${args}`, command] }, signal);
  /** A path looks like `{.credential.access_token}`. */
  const pick = (path: string): string | undefined =>
    (path.match(/[^{}.]+/g) ?? []).reduce(
      (value, field) => (value as ProviderConfig | undefined)?.[field],
      output,
    ) as string | undefined;
  return {
    token: pick(config['token-key'] ?? '{.access_token}'),
    expiresAt: Date.parse(pick(config['expiry-key'] ?? '{.token_expiry}') ?? '') || Infinity,
  };
}
