import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { type ConnectionOptions, createSecureContext, type SecureContext } from 'node:tls';
import { codeOf, ConfigError, messageOf } from '../runtime/errors.js';

export interface TlsFiles {
  caFile?: string;
  certFile?: string;
  keyFile?: string;
}

/**
 * Reads the files now, to refuse bad ones at start, and again on each call, since certificates get renewed.
 * While a renewal is half written, the last good set is used.
 */
export function loadTls({ caFile, certFile, keyFile }: TlsFiles): () => SecureContext {
  if ((certFile === undefined) !== (keyFile === undefined))
    throw new ConfigError('--redis-cert-file and --redis-key-file only work together; give both');
  const load = (): SecureContext => {
    const ca = read(caFile, '--redis-ca-file');
    const [cert, key] = [read(certFile, '--redis-cert-file'), read(keyFile, '--redis-key-file')];
    try {
      return createSecureContext({ ca, cert, key });
    } catch (error) {
      throw new ConfigError(
        `cannot use ${certFile} with ${keyFile} (${messageOf(error)}); give a PEM certificate and its unencrypted key`,
      );
    }
  };
  let last = load();
  return () => {
    try {
      return (last = load());
    } catch {
      return last;
    }
  };
}

/** Node sends no server name unless told to, and a proxy that routes by name then resets the connection. */
export function serverNameOf(host: string | undefined): { servername?: string } {
  return host === undefined || isIP(host) ? {} : { servername: host };
}

/** ioredis copies these for each new connection, which calls the getter. */
export function tlsOptions(context: (() => SecureContext) | undefined, host?: string): ConnectionOptions {
  return {
    ...serverNameOf(host),
    get secureContext() {
      return context?.();
    },
  };
}

function read(file: string | undefined, flag: string): string | undefined {
  try {
    return file === undefined ? undefined : readFileSync(file, 'utf8');
  } catch (error) {
    throw new ConfigError(`cannot read ${file} (${codeOf(error)}); point ${flag} at a PEM file`);
  }
}
