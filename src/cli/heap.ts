const MIB = 2 ** 20;
/** Node's own code and buffers, and the young heap. */
const OUTSIDE_OLD_HEAP_MIB = 80;
const LONG_RUNNING = ['run', 'watch', 'work', 'demo'];

/** The Node flags that size the heap, less those that the user has given. `limitBytes` is the container's, or 0. */
export function heapFlags(given: string, limitBytes: number): string[] {
  const isGiven = (name: string): boolean => given.replaceAll('_', '-').includes(`--${name}`);
  // This flag sizes both heaps, and V8 aborts if it gets all three.
  if (isGiven('max-heap-size')) return [];
  // Node 24 would let each of its young heap's three parts grow to 64 MiB, and be no faster for it.
  // Starting at the full size measures 20 MiB smaller than growing to it.
  const flags: Record<string, number> = { 'min-semi-space-size': 8, 'max-semi-space-size': 8 };
  // Node's own maximum can be above a small limit, and the kernel would kill us before garbage is collected.
  if (limitBytes > 0 && limitBytes < Number.MAX_SAFE_INTEGER)
    flags['max-old-space-size'] = Math.max(32, Math.floor((limitBytes / MIB - OUTSIDE_OLD_HEAP_MIB) * 0.85));
  return Object.entries(flags)
    .filter(([name]) => !isGiven(name))
    .map(([name, value]) => `--${name}=${value}`);
}

/**
 * V8 reads these flags only as it starts, so the process replaces itself with a Node that has them, under the same
 * process id. Node 20 cannot do that, but has a smaller young heap to begin with.
 */
export function restartWithSizedHeap(): void {
  const { execPath, execArgv, argv, env } = process;
  if (!LONG_RUNNING.includes(argv[2] ?? '')) return;
  const flags = heapFlags([...execArgv, env.NODE_OPTIONS].join(' '), process.constrainedMemory());
  const { execve } = process as { execve?: (file: string, args: string[], variables: typeof env) => never };
  if (flags.length > 0) execve?.(execPath, [execPath, ...flags, ...execArgv, ...argv.slice(1)], env);
}
