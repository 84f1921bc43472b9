import { ApiError, hasStatus, isOutage } from '../kube/errors.js';

/** An object changed between our read and our write. */
export class Outdated extends Error {}

/** A write that cannot be made, or does not last, although the API server did not answer with a refusal. */
export class Refused extends Error {}

/** Whether the API server works and will not have this request. */
export function isRefusal(error: unknown): boolean {
  return (
    error instanceof Refused || (error instanceof ApiError && !hasStatus(error, 409, 429) && !isOutage(error))
  );
}
