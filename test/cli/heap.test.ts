import { expect, test } from 'vitest';
import { runCommand } from '../support/product.js';

const LIMIT = 256 * 2 ** 20;
const NOTE = 'execve' in process ? '' : ' (skipped: needs Node 22.15 or newer)';

// Only root can make a cgroup, so this stands in for a container's limit.
const PRELOAD = `
import { getHeapStatistics } from 'node:v8';
process.constrainedMemory = () => ${LIMIT};
process.on('exit', () => console.error('heap limit', getHeapStatistics().heap_size_limit));`;

test.skipIf(NOTE).for(['run', 'watch', 'work'])(
  `%s, started with plain node, keeps its heap below the memory limit${NOTE}`,
  async (command) => {
    const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(PRELOAD)}` };
    const { code, stderr } = await runCommand(command, { args: ['--help'], env });
    expect(code).toBe(0);
    expect(Number(/^heap limit (\d+)\n$/.exec(stderr)[1])).toBeLessThan(LIMIT - 64 * 2 ** 20);
  },
);
