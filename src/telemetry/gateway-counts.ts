import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { findCondition } from '../kube/conditions.js';
import { readiness } from '../providers/providers.js';
import { repeat } from '../runtime/lifecycle.js';
import type { ClusterCache } from '../watcher/cluster-cache.js';
import type { Sample } from './registry.js';

/** The most tenants of one cluster that get series of their own. */
const MAX_TENANTS = 100;
const MAX_TENANT_LENGTH = 63;
/** No valid tenant has this name. */
const OTHER_TENANTS = '(other)';
const FALSE_CONDITIONS = ['Applied', 'IngressesSupported'];
const REFRESH_MS = 1000;
const GATEWAYS_PER_STEP = 200;

/** The gateways that have the same reason and conditions. They share this one object, to save memory. */
interface State {
  key: string;
  ready: boolean;
  reason: string;
  falseConditions: { condition: string; reason: string }[];
  count: number;
}

interface TenantCount {
  tenant: string;
  ready: number;
  notReady: number;
}

type Entry = [State, TenantCount];

/** Counts one cluster's gateways. Only those that changed are looked at again, so a scrape is cheap. */
export class GatewayCounts {
  readonly #counted = new Map<string, Entry>();
  readonly #states = new Map<string, State>();
  readonly #tenants = new Map<string, TenantCount>();
  readonly #changed = new Set<string>();

  constructor(private readonly cache: ClusterCache) {}

  /** Must run only while the cache is synced, since the cache reports no changes otherwise. */
  run(signal: AbortSignal): Promise<void> {
    const markAll = (): void => this.cache.names().forEach((name) => this.#changed.add(name));
    markAll();
    this.cache.invalidations.add(markAll, signal);
    this.cache.requests.add((name) => this.#changed.add(name), signal);
    return repeat(REFRESH_MS, signal, () => this.refresh());
  }

  /** Works in steps, so that counting many gateways delays no status write. */
  async refresh(): Promise<void> {
    for (const [at, name] of [...this.#changed].entries()) {
      if ((at + 1) % GATEWAYS_PER_STEP === 0) await yieldToEvents();
      if (!this.#changed.delete(name)) continue;
      const [before, after] = [this.#counted.get(name), this.#classify(name)];
      // Adding first keeps a tenant's place in its map, and so keeps the same tenants within the limit.
      if (after) this.#add(after, 1);
      if (before) this.#add(before, -1);
      if (after) this.#counted.set(name, after);
      else this.#counted.delete(name);
    }
  }

  byReason(): Sample[] {
    return Array.from(this.#states.values(), ({ ready, reason, count }) => [
      { ready: String(ready), reason },
      count,
    ]);
  }

  byFalseCondition(): Sample[] {
    return [...this.#states.values()].flatMap(({ falseConditions, count }) =>
      falseConditions.map((labels): Sample => [labels, count]),
    );
  }

  /** Past the limit, tenants with a gateway that is not ready keep their series first. */
  byTenant(): Sample[] {
    const troubled: TenantCount[] = [];
    const healthy: TenantCount[] = [];
    for (const each of this.#tenants.values()) (each.notReady > 0 ? troubled : healthy).push(each);
    const ranked = troubled.concat(healthy);
    const shown = ranked.splice(0, MAX_TENANTS);
    const sum = (field: 'ready' | 'notReady'): number =>
      ranked.reduce((total, each) => total + each[field], 0);
    if (ranked.length > 0)
      shown.push({ tenant: OTHER_TENANTS, ready: sum('ready'), notReady: sum('notReady') });
    return shown.flatMap(({ tenant, ready, notReady }): Sample[] => [
      [{ tenant, ready: 'true' }, ready],
      [{ tenant, ready: 'false' }, notReady],
    ]);
  }

  #classify(name: string): Entry | undefined {
    const observation = this.cache.observe(name);
    if (!observation) return undefined;
    const { spec, status } = observation.gateway;
    // Readiness comes from the objects: kubegems' CRDs store no conditions, and a paused tenant's are stale.
    const { holds: ready, reason } = readiness(observation);
    const falseConditions = FALSE_CONDITIONS.flatMap((condition) => {
      const stored = findCondition(status?.conditions, condition);
      return stored?.status === 'False' ? { condition, reason: stored.reason ?? '' } : [];
    });
    const key = JSON.stringify([reason, falseConditions]);
    const tenant = spec.tenant && spec.tenant.length <= MAX_TENANT_LENGTH ? spec.tenant : OTHER_TENANTS;
    return [
      this.#states.get(key) ?? { key, ready, reason, falseConditions, count: 0 },
      this.#tenants.get(tenant) ?? { tenant, ready: 0, notReady: 0 },
    ];
  }

  #add([state, ofTenant]: Entry, amount: 1 | -1): void {
    state.count += amount;
    ofTenant[state.ready ? 'ready' : 'notReady'] += amount;
    if (state.count > 0) this.#states.set(state.key, state);
    else this.#states.delete(state.key);
    if (ofTenant.ready + ofTenant.notReady > 0) this.#tenants.set(ofTenant.tenant, ofTenant);
    else this.#tenants.delete(ofTenant.tenant);
  }
}
