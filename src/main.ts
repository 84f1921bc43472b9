#!/usr/bin/env node
import { CommanderError } from 'commander';
import { restartWithSizedHeap } from './cli/heap.js';
import { runProgram } from './cli/program.js';
import { messageOf } from './runtime/errors.js';
import { newScope } from './runtime/lifecycle.js';
import { printable } from './runtime/text.js';

// Before any signal handler exists, since a signal that one has caught would be lost.
restartWithSizedHeap();

// Compose files and charts pass an unset variable as an empty one.
for (const [name, value] of Object.entries(process.env))
  if (value === '') Reflect.deleteProperty(process.env, name);

const lifetime = newScope();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => lifetime.abort());
// Stop when the reader of our output has gone, as after `| head`.
process.stdout.on('error', () => lifetime.abort());

try {
  await runProgram(process.argv, lifetime.signal);
} catch (error) {
  process.exitCode = report(error);
} finally {
  lifetime.abort();
}

function report(error: unknown): number {
  if (!(error instanceof CommanderError)) {
    if (error === lifetime.signal.reason) return 130;
    console.error(`error: ${printable(messageOf(error))}`);
    return 1;
  }
  if (error.exitCode === 0 || error.code === 'commander.help') return error.exitCode;
  // Commander quotes a mistyped --redis-url=… in its message, so remove the credentials.
  console.error(`${printable(error.message.replace(/:\/\/.*@/, '://…@'))} (see "gateway-reconciler --help")`);
  return 2;
}
