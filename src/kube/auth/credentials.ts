import { readFileSync } from 'node:fs';
import { type OutgoingHttpHeaders, validateHeaderValue } from 'node:http';
import type { RequestOptions } from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { ConfigError, messageOf } from '../../runtime/errors.js';
import { newScope, unlessAborted } from '../../runtime/lifecycle.js';
import { KubeConfig } from '../client-node.js';
import type { UserEntry } from '../kubeconfig-fields.js';
import type { Kubeconfig, KubeconfigSource } from '../kubeconfig.js';
import { providerToken } from './auth-provider.js';
import { type Issued, runExecPlugin } from './exec-plugin.js';

const MAX_AGE_MS = 30_000;
const MIN_AGE_MS = 1000;

export interface Identity {
  headers: OutgoingHttpHeaders;
  /** The same object for as long as the certificates are the same. */
  secureContext: SecureContext;
}

/** The current token and certificates. Files are read again every 30 s, and a plugin is run when its token expires. */
export class Credentials {
  readonly #lifetime = newScope();
  #kubeconfig: Kubeconfig | undefined;
  #identity: Identity | undefined;
  /** The last renewal. Callers share it, so that a plugin runs once and not once for each request. */
  #renewal: Promise<Identity> | undefined;
  #renewedAt = 0;
  #renewAt = 0;
  #issued: Issued | undefined;
  #tls: { certificates: string; secureContext: SecureContext } | undefined;

  constructor(
    kubeconfig: Kubeconfig,
    private readonly source: KubeconfigSource,
  ) {
    this.#kubeconfig = kubeconfig;
  }

  identity(signal: AbortSignal): Identity | Promise<Identity> {
    if (!this.#renewal || performance.now() > this.#renewAt) this.#renewal = this.#renew();
    return this.#identity ?? unlessAborted(this.#renewal, signal);
  }

  /** After a 401: the token may have been rotated, so read everything again. */
  rejected(): void {
    if (!this.#identity || performance.now() - this.#renewedAt < MIN_AGE_MS) return;
    this.#kubeconfig = this.#issued = this.#renewal = undefined;
  }

  /** Also kills a plugin that is running. */
  close(): void {
    this.#lifetime.abort();
  }

  async #renew(): Promise<Identity> {
    this.#identity = undefined;
    this.#renewAt = Infinity;
    let lastsMs = 0;
    try {
      this.#identity = await this.#load((this.#kubeconfig ??= this.source()));
      lastsMs = Math.min(MAX_AGE_MS, (this.#issued?.expiresAt ?? Infinity) - Date.now());
      return this.#identity;
    } catch (error) {
      this.#kubeconfig = undefined;
      throw new ConfigError(
        `cannot load the cluster's credentials: ${messageOf(error)}; check the kubeconfig`,
      );
    } finally {
      this.#renewedAt = performance.now();
      this.#renewAt = this.#renewedAt + Math.max(MIN_AGE_MS, lastsMs);
    }
  }

  async #load(kubeconfig: Kubeconfig): Promise<Identity> {
    const { user, destination } = kubeconfig;
    const { protocol, username, password } = destination.server;
    const headers = impersonationHeaders(user);
    let certificates: Certificates = {};
    let login = username && decodeURIComponent(`${username}:${password}`);
    let token: string | undefined;
    // Plain HTTP is for "kubectl proxy". kubectl sends none of the user's credentials over it.
    if (protocol === 'https:') {
      certificates = await readCertificates(kubeconfig);
      token = readToken(user);
      const basic = user.username || user.password;
      if (basic) login = `${user.username ?? ''}:${user.password ?? ''}`;
      // As in kubectl, credentials in the file win, and a client certificate keeps an exec plugin from running.
      if (!token && !basic && (user.exec ? !certificates.cert : user['auth-provider'])) {
        const issued = await this.#issue(kubeconfig);
        token = issued.token;
        certificates = { ...certificates, ...issued.pair };
      }
    }
    if (token) headers.authorization = headerValue(`Bearer ${token.trim()}`, 'token');
    else if (login) headers.authorization = `Basic ${Buffer.from(login).toString('base64')}`;
    return { headers, secureContext: this.#secureContextFor(certificates) };
  }

  async #issue(kubeconfig: Kubeconfig): Promise<Issued> {
    if (this.#issued && this.#issued.expiresAt > Date.now()) return this.#issued;
    const { exec } = kubeconfig.user;
    const { signal } = this.#lifetime;
    this.#issued = await (exec
      ? runExecPlugin(exec, kubeconfig, signal)
      : providerToken(this.source, signal));
    return this.#issued;
  }

  #secureContextFor({ ca, cert, key }: Certificates): SecureContext {
    const certificates = [ca, cert, key].map(String).join();
    if (this.#tls?.certificates !== certificates) {
      this.#tls = { certificates, secureContext: createSecureContext({ ca, cert, key }) };
    }
    return this.#tls.secureContext;
  }
}

type Certificates = Pick<RequestOptions, 'ca' | 'cert' | 'key'>;

async function readCertificates({ cluster, user, destination }: Kubeconfig): Promise<Certificates> {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: 'cluster',
      server: destination.server.origin,
      skipTLSVerify: false,
      caFile: cluster['certificate-authority'],
      caData: cluster['certificate-authority-data'],
    },
    {
      name: 'user',
      certFile: user['client-certificate'],
      certData: user['client-certificate-data'],
      keyFile: user['client-key'],
      keyData: user['client-key-data'],
    },
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return { ca: options.ca, cert: options.cert, key: options.key };
}

/** As in kubectl, the file wins, and `token` serves while the file cannot be read or is empty. */
function readToken({ token, tokenFile }: UserEntry): string | undefined {
  if (!tokenFile) return token;
  try {
    const text = readFileSync(tokenFile, 'utf8').trim();
    if (text) return text;
    throw new Error(`the "tokenFile" ${tokenFile} is empty`);
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

function impersonationHeaders(user: UserEntry): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  const add = (name: string, field: string, values: (string | undefined)[] = []): void => {
    const given = values.flatMap((value) => (value ? headerValue(value, field) : []));
    if (given.length > 0) headers[`impersonate-${name}`] = given;
  };
  add('user', 'as', [user.as]);
  add('uid', 'as-uid', [user['as-uid']]);
  add('group', 'as-groups', user['as-groups']);
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    const escaped = encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
    add(`extra-${escaped.toLowerCase()}`, 'as-user-extra', values);
  }
  return headers;
}

/** Node sends a header's characters as bytes, and the server reads UTF-8. HTTP/2 would drop a bad value in silence. */
function headerValue(text: string, field: string): string {
  const value = Buffer.from(text.trim()).toString('latin1');
  validateHeaderValue(field, value);
  return value;
}
