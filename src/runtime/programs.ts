import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { sleep, withDeadline } from './lifecycle.js';

const STOP_DEADLINE_MS = 5000;

// A shell holds a pipe from this process, and kills the program when the pipe breaks.
// So the program ends even if this process gets SIGKILL.
const TIED_TO_PARENT = '(read _ <&3 || kill -9 $$) >/dev/null 2>&1 & exec "$@" 3<&-';

export interface Program {
  pid: number;
  /** Resolves with the exit code, or null after a signal. */
  exited: Promise<number | null>;
  running: () => boolean;
  /** The end of what it printed. */
  output: () => string;
  stop: (signal?: NodeJS.Signals) => Promise<void>;
}

/** The first of `names` on a PATH-style search path. */
export function findProgram(names: string[], searchPath: string): string | undefined {
  const folders = searchPath.split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => resolve(folder, name))).find(isProgram);
}

export function startProgram(path: string, args: string[], env?: NodeJS.ProcessEnv): Program {
  // Detached, so that Ctrl-C reaches only us and we choose the order of stopping.
  const child = spawn('/bin/sh', ['-c', TIED_TO_PARENT, 'sh', path, ...args], {
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    detached: true,
    env,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => (output = (output + text).slice(-4000)));
  }
  const tie = child.stdio[3] as Writable;
  tie.on('error', () => undefined); // The shell that holds the pipe has ended already.
  child.once('exit', () => tie.end('\n'));
  child.once('error', (error) => (output += error.message));
  const exited = new Promise<number | null>((done) => child.once('close', done));
  return {
    pid: child.pid ?? Number.NaN,
    exited,
    running: () => child.exitCode === null && child.signalCode === null,
    output: () => output,
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      await withDeadline(exited, STOP_DEADLINE_MS, path).catch(() => child.kill('SIGKILL'));
      await exited;
    },
  };
}

/** Polls `ready` until it holds. If the program ends first, or never gets there, it is stopped. */
export async function untilReady(
  program: Program,
  name: string,
  ready: () => Promise<boolean>,
  signal: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + 120_000;
  while (!(await ready().catch(() => false))) {
    if (signal.aborted || !program.running() || performance.now() > deadline) {
      await program.stop('SIGKILL');
      signal.throwIfAborted();
      throw new Error(`${name} did not start: ${program.output().trim().split('\n').at(-1) ?? ''}`);
    }
    await sleep(50, signal);
  }
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
