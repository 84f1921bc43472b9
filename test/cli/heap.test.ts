import { expect, test } from 'vitest';
import { runCommand } from '../support/product.js';

const LIMIT = 256 * 2 ** 20;
const NOTE = 'execve' in process ? '' : ' (skipped: needs Node 22.15 or newer)';

// Only root can make a cgroup, so this stands in for a container's limit.
const PRELOAD = `
import { getHeapStatistics } from 'node:v8';
process.constrainedMemory = () => ${LIMIT};
process.on('exit', () => console.error('heap limit', getHeapStatistics().heap_size_limit));`;

test.skipIf(NOTE).for([
  ['run', ''],
  ['watch', ''],
  ['work', ''],
  ['run', '--max-heap-size=150'],
])(
  `%s, started with the Node flags "%s", keeps its heap below the memory limit${NOTE}`,
  async ([command, flags]) => {
    const env = { NODE_OPTIONS: `${flags} --import=data:text/javascript,${encodeURIComponent(PRELOAD)}` };
    const { code, stderr } = await runCommand(command, { args: ['--help'], env });
    expect(code).toBe(0);
    expect(Number(/^heap limit (\d+)\n$/.exec(stderr)[1])).toBeLessThan(LIMIT - 64 * 2 ** 20);
  },
);
