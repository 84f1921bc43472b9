import { locateGateway } from '../../inspect/locate.js';
import { LOCAL_CLUSTER } from '../../clusters/members.js';
import { type GatewayListing, listGateways } from '../../inspect/list-gateways.js';
import { explain } from '../../inspect/explanation.js';
import { summarizeAll } from '../../inspect/summary.js';
import { createLog } from '../../runtime/log.js';
import { printable } from '../../runtime/text.js';
import { clusterConfig } from '../config.js';
import type { ClusterFlags } from '../flags.js';
import { explanationText } from '../output/explanation-text.js';
import { clusterTable, gatewayTable } from '../output/status-text.js';

export type InspectFlags = ClusterFlags & { output: 'text' | 'json'; cluster?: string };

export async function statusCommand(flags: InspectFlags, signal: AbortSignal): Promise<void> {
  const found = await listWith(flags, signal);
  const gateways = summarizeAll(found.listed);
  if (flags.output === 'json') printJson(gateways, found);
  else printText(gatewayTable(gateways, found.health.length > 1), found);
}

export async function explainCommand(name: string, flags: InspectFlags, signal: AbortSignal): Promise<void> {
  const found = await listWith(flags, signal);
  try {
    const { cluster, gateway } = locateGateway(found.listed, name);
    const explanation = explain(cluster, gateway);
    if (flags.output === 'json') printJson(explanation, found);
    else printText(explanationText(explanation), found);
  } catch (error) {
    warnOfMembers(found); // The gateway may be in one of them.
    throw error;
  }
}

export function listWith(flags: InspectFlags, signal: AbortSignal): Promise<GatewayListing> {
  const config = clusterConfig(flags, process.env);
  const log = createLog({ level: 'error', format: 'text' }, process.stderr);
  return listGateways({ ...config, defaultMode: config.mode, only: flags.cluster, log }, signal);
}

export function printText(lines: string[], { health }: GatewayListing): void {
  const clusters = health.some(({ name }) => name !== LOCAL_CLUSTER) ? ['', ...clusterTable(health)] : [];
  console.log([...lines, ...clusters].map(printable).join('\n'));
}

export function printJson(value: unknown, found: GatewayListing): void {
  // JSON leaves some control characters raw. Escaped, they mean the same and cannot steer a terminal.
  const escape = (character: string): string =>
    printable(character) === character
      ? character
      : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  console.log(JSON.stringify(value, undefined, 2).replace(/[^\n -~]/g, escape));
  warnOfMembers(found);
}

export function warnOfMembers({ health }: GatewayListing): void {
  for (const { name, problem } of health)
    if (problem) console.error(printable(`warning: the cluster ${name} is left out: ${problem}`));
}
