import { codeOf, ConfigError, messageOf } from '../runtime/errors.js';
import { truncate } from '../runtime/text.js';
import { Silence } from './http/link.js';

/** What a request was for, in the words of RBAC. */
export interface Action {
  verb: string;
  /** Such as `services in kubegems-gateway`. */
  target: string;
}

/** The API server answered, and said no. */
export class ApiError extends Error {
  constructor(
    action: Action,
    readonly status: number,
    serverMessage: string,
    readonly retryAfterMs?: number,
  ) {
    super(`cannot ${action.verb} ${action.target}: ${explain(action, status, serverMessage)}`);
  }
}

/** No answer came. */
export class UnreachableError extends Error {
  /** Whether a certificate is at fault. */
  readonly untrusted: boolean;
  /** Whether we gave up waiting, with no refusal or reset. */
  readonly silent: boolean;

  constructor(server: string, cause: unknown) {
    const untrusted = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_OSSL/.test(codeOf(cause) ?? '');
    const fix = untrusted ? "; check the kubeconfig's server and certificates" : '';
    super(`cannot reach the API server at ${server}: ${messageOf(cause)}${fix}`);
    this.untrusted = untrusted;
    this.silent = cause instanceof Silence;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** These come with status 500 too, but concern one object or kind, while the control plane is well. */
const REFUSED_WITH_500 = /(calling|admission|conversion) webhook|request is too large|larger than max/;

/** Whether the control plane is in trouble: no answer came, or the API server, its etcd or its front end failed. */
export function isOutage(error: unknown): boolean {
  if (error instanceof UnreachableError) return true;
  return error instanceof ApiError && error.status >= 500 && !REFUSED_WITH_500.test(error.message);
}

/** Whether waiting is unlikely to help: wrong credentials, or a missing permission. */
export function isMisconfiguration(error: unknown): boolean {
  return (
    error instanceof ConfigError ||
    hasStatus(error, 401, 403) ||
    (error instanceof UnreachableError && error.untrusted)
  );
}

function explain({ verb }: Action, status: number, serverMessage: string): string {
  if (status === 401)
    return "the API server rejects our credentials (401); renew the kubeconfig's token or certificate";
  const user = status === 403 ? /User "(.*?)" cannot /.exec(serverMessage)?.[1] : undefined;
  if (user)
    return `forbidden; grant ${verb === 'list' || verb === 'watch' ? 'list and watch' : verb} to ${user}`;
  return `${truncate(serverMessage.trim(), 500)} (${status})`;
}
