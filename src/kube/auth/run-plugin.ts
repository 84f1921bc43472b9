import { spawn } from 'node:child_process';
import { isatty } from 'node:tty';
import { scoped, withDeadline } from '../../runtime/lifecycle.js';

const DEADLINE_MS = 60_000;
/** A person may have to log in. */
const INTERACTIVE_DEADLINE_MS = 5 * 60_000;
const LAST_WORDS_MS = 200;
const MAX_OUTPUT_LENGTH = 2 ** 20;

export interface Plugin {
  command: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  interactive?: boolean;
}

/** Runs a credential plugin and returns the JSON that it prints. One that hangs is killed, with its children. */
export function runPlugin(
  { command, args, env, interactive }: Plugin,
  parent: AbortSignal,
): Promise<unknown> {
  return scoped(parent, async (signal) => {
    signal.throwIfAborted();
    const name = `the plugin ${command}`;
    // A process group of its own would cut the plugin off from the terminal, where it may ask for a password.
    const detached = !isatty(0);
    const child = spawn(command, args, {
      env: { ...process.env, ...env },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', isatty(2) ? 'inherit' : 'pipe'],
      detached,
    });
    let output = '';
    let complaint = '';
    const finished = new Promise<number | null>((resolve, reject) => {
      child.on('error', reject).on('close', resolve);
      // "close" waits for both pipes, and an agent that the plugin has started may hold its stderr for hours.
      child.on('exit', () => setTimeout(() => child.stderr?.destroy(), LAST_WORDS_MS).unref());
      child.stderr
        ?.setEncoding('utf8')
        .on('data', (text: string) => (complaint = (complaint + text).slice(-500)));
      child.stdout?.setEncoding('utf8').on('data', (text: string) => {
        output += text;
        if (output.length > MAX_OUTPUT_LENGTH) reject(new Error(`${name} prints over 1 MiB`));
      });
    });
    const deadlineMs = interactive ? INTERACTIVE_DEADLINE_MS : DEADLINE_MS;
    const code = await withDeadline(finished, deadlineMs, name, signal).catch((error: unknown) => {
      if (child.pid) kill(detached ? -child.pid : child.pid);
      // A child of the plugin may live on and hold these pipes, which would keep our process alive.
      child.stdout?.destroy();
      child.stderr?.destroy();
      throw error;
    });
    if (code !== 0)
      throw new Error(`${name} failed with exit code ${code}${complaint && `: ${complaint.trim()}`}`);
    return parseSecretJson(output, name);
  });
}

/** JSON.parse would quote the text, token and all, in its error. */
export function parseSecretJson(text: string, sender: string): unknown {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    throw new Error(`${sender} gave no JSON`);
  }
}

function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}
