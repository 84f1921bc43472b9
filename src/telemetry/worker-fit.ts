import type { Mode } from '../gateway/objects/types.js';
import type { WorkerReport } from './reports.js';

const MAX_NAMED = 3;

/** Names the workers that would leave out writes that the watcher plans for this cluster. */
export function modeMismatch(
  { name, mode }: { name: string; mode: Mode },
  workers: Map<string, WorkerReport>,
): string | undefined {
  const limited = namesOf(workers, ({ clusters }) => mode === 'full' && clusters[name]?.mode === 'status');
  if (!limited) return undefined;
  return `the watcher is in full mode, but these workers are in status mode and write nothing but status: ${limited}; give all the same --mode`;
}

function namesOf(workers: Map<string, WorkerReport>, matches: (report: WorkerReport) => boolean): string {
  const names = [...workers].flatMap(([name, report]) => (matches(report) ? name : [])).sort();
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  return names.slice(0, MAX_NAMED).join(', ') + more;
}
