import type { Fleet, ClusterTask } from '../clusters/fleet.js';
import type { RedisConnection } from '../queue/redis-connection.js';
import type { Task } from '../runtime/lifecycle.js';
import type { Log } from '../runtime/log.js';
import type { Metrics } from '../telemetry/registry.js';
import type { Health } from '../web/open-routes.js';
import type { ServeConfig } from './config.js';

/** What the roles of one process share. */
export interface RoleContext {
  config: ServeConfig;
  fleet: Fleet;
  /** Absent in a dry run. */
  redis: RedisConnection | undefined;
  /** The whole process's health, for /readyz and /healthz. */
  health: Health;
  metrics: Metrics;
  log: Log;
}

export interface Role {
  /** This role's lines for /readyz. */
  ownProblems(): string[];
  /** This role's lines for /healthz. */
  stuck(): string[];
  /** The part that runs once in the process. */
  run: Task;
  /** The part that runs once for each cluster. */
  runCluster: ClusterTask;
}
