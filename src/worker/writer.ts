import { describeWrite } from '../gateway/describe-write.js';
import { planObjects, releases } from '../gateway/lifecycle.js';
import type { TenantGateway } from '../gateway/objects/types.js';
import { type Observation, withObject } from '../gateway/observation.js';
import { planStatus } from '../gateway/plan.js';
import { idOf, type ObjectWrite, pathsOf } from '../gateway/writes.js';
import { hasStatus } from '../kube/errors.js';
import type { Occurrence } from '../kube/event-recorder.js';
import { providerOf } from '../providers/providers.js';
import { messageOf } from '../runtime/errors.js';
import { isRefusal, Outdated, Refused } from './errors.js';
import type { LiveObjects } from './live-objects.js';

/** Makes the writes that are due for one gateway. It knows no provider and no kind. */
export class Writer {
  /** In words. */
  readonly made: string[] = [];

  constructor(
    private readonly live: LiveObjects,
    private readonly record: (occurrence: Occurrence) => void,
  ) {}

  /**
   * Writes the objects and then the status. It plans again after each write, since what the API server stored, or
   * refused, decides what is due next. `lastTry`: a create that still conflicts will never work.
   */
  async carryOut(start: Observation, lastTry: boolean): Promise<void> {
    const provider = providerOf(start);
    const now = new Date();
    const made = new Set<string>();
    const refused = new Map<string, unknown>();
    let seen = start;
    let due = planObjects(seen, provider, now);
    for (;;) {
      const write = due.find((each) => !refused.has(idOf(each)) || !each.independent);
      if (!write || refused.has(idOf(write))) break;
      try {
        // As a failure this backs off. As a success it would be due again at once, for ever.
        if (made.has(idOf(write)))
          throw new Refused(`a webhook or the CRD undoes our attempt to ${write.description}`);
        seen = await this.#writeObject(write, seen, lastTry);
        made.add(idOf(write));
        if (releases(start, [write])) return;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        refused.set(idOf(write), error);
        const refusal = { id: idOf(write), message: messageOf(error), undone: made.has(idOf(write)) };
        seen = { ...seen, refusals: [...(seen.refusals ?? []), refusal] };
      }
      due = planObjects(seen, provider, now);
    }

    // A refusal no longer counts if the provider has found another way.
    const refusals = seen.refusals?.filter(({ id }) => due.some((write) => idOf(write) === id)) ?? [];
    if (!refusals[0]) return this.updateStatus({ ...seen, refusals });
    // Tenants still need their ports and conditions. The refusal is the failure to report.
    await this.updateStatus({ ...seen, refusals }).catch(() => undefined);
    throw refused.get(refusals[0].id);
  }

  async updateStatus(seen: Observation): Promise<void> {
    const [write] = planStatus(seen, providerOf(seen), new Date());
    if (!write) return;
    await this.live.writeStatus(seen.gateway, write.status).catch((error: unknown) => {
      throw hasStatus(error, 404, 409) ? new Outdated('changed meanwhile', { cause: error }) : error;
    });
    this.made.push(describeWrite(write));
  }

  async #writeObject(write: ObjectWrite, seen: Observation, lastTry: boolean): Promise<Observation> {
    await this.#checkPreconditions(write, seen.gateway);
    const current = await this.live.write(write).catch((error: unknown) => {
      // We have read no such object several times over, so it is somebody else's, which our queries do not find.
      if (write.type === 'create' && hasStatus(error, 409) && lastTry) throw new Refused(error.message);
      // For a create, 404 is about the namespace or the kind. For the others, the object has just gone.
      const outdated = hasStatus(error, 409) || (hasStatus(error, 404) && write.type !== 'create');
      throw outdated ? new Outdated('changed meanwhile', { cause: error }) : error;
    });
    this.made.push(write.description);
    if (write.event) this.record({ type: 'Normal', ...write.event });
    if (write.kind === 'gateways') return { ...seen, gateway: current as TenantGateway };
    const old = write.type === 'create' ? undefined : write.target;
    return withObject(seen, this.live.queries, write.kind, { old, current });
  }

  async #checkPreconditions(write: ObjectWrite, gateway: TenantGateway): Promise<void> {
    if (write.requires) {
      const { kind, name, objection } = write.requires;
      const problem = objection(await this.live.get(kind, name));
      if (problem) throw new Refused(`cannot ${write.description}: ${problem}`);
    }
    // `kubectl delete --cascade=orphan` may have freed the object since we read the gateway. Adopting it again
    // would get it deleted after all.
    if (write.type === 'patch' && pathsOf(write.patch).includes('metadata.ownerReferences')) {
      const latest = await this.live.gateway();
      if (latest?.metadata.uid !== gateway.metadata.uid || latest.metadata.deletionTimestamp)
        throw new Outdated('deleted meanwhile', { cause: new Error('the gateway is being deleted') });
    }
  }
}
