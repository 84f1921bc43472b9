import { checkGateway } from '../../inspect/gateway-check.js';
import type { GatewayListing } from '../../inspect/list-gateways.js';
import { locateGateway } from '../../inspect/locate.js';
import { byName } from '../../inspect/summary.js';
import { ConfigError } from '../../runtime/errors.js';
import { checkText } from '../output/check-text.js';
import { type InspectFlags, listWith, printJson, printText, warnOfMembers } from './inspect.js';

/** The exit code is 0 only if everything that was asked for could be read, and nothing was found. */
export async function checkCommand(
  name: string | undefined,
  flags: InspectFlags,
  signal: AbortSignal,
): Promise<void> {
  const found = await listWith(flags, signal);
  const checks = chosen(found, name).map(({ cluster, gateway }) => checkGateway(cluster, gateway));
  const [problem] = checks.flatMap((check) => check.problem ?? []);
  if (problem && found.health.length === 1) throw new ConfigError(problem);
  if (flags.output === 'json') printJson(checks, found);
  else printText(checkText(checks, found.health.length > 1), found);
  const clusterMissed = name === undefined && found.health.some(({ reachable }) => !reachable);
  if (problem || clusterMissed || checks.some(({ differences }) => differences.length > 0))
    process.exitCode = 1;
}

function chosen(found: GatewayListing, name: string | undefined): ReturnType<typeof locateGateway>[] {
  if (name === undefined)
    return found.listed
      .toSorted(byName)
      .flatMap((cluster) =>
        [...cluster.cache.informers.gateways.values()]
          .sort((a, b) => byName(a.metadata, b.metadata))
          .map((gateway) => ({ cluster, gateway })),
      );
  try {
    return [locateGateway(found.listed, name)];
  } catch (error) {
    warnOfMembers(found); // The gateway may be in one of them.
    throw error;
  }
}
