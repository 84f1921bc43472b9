import { InvalidArgumentError } from 'commander';
import type { ListenAddress } from '../web/server.js';

const DURATION_UNITS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)\s*([nuµμm]?s|m|h)\s*/g;

export function numberBetween(
  min: number,
  max: number,
  kind: 'number' | 'whole number',
): (text: string) => number {
  return (text) => {
    // Helm prints a large number as 1e+06.
    const value = /^\+?\d*\.?\d+(e\+?\d+)?$/i.test(text.trim()) ? Number(text) : Number.NaN;
    if (value >= min && value <= max && (kind === 'number' || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Give a ${kind} from ${min} to ${max}.`);
  };
}

/** Reads a duration as Go writes it, such as `1h30m0s`, into milliseconds. A bare number is seconds. */
export function durationBetween(minMs: number, maxMs: number): (text: string) => number {
  return (text) => {
    const duration = text
      .trim()
      .replace(/^\+/, '')
      .replace(/^[\d.]+$/, '$&s');
    const parts = Array.from(
      duration.matchAll(DURATION_PART),
      ([, amount, unit = '']) => Number(amount) * (DURATION_UNITS[unit] ?? Number.NaN),
    );
    const whole = parts.length > 0 && duration.replace(DURATION_PART, '') === '';
    const ms = whole ? Math.round(parts.reduce((sum, part) => sum + part)) : Number.NaN;
    if (ms >= minMs && ms <= maxMs) return ms;
    throw new InvalidArgumentError(
      `Give a time such as 30s, 10m or 1h30m, from ${minMs / 1000}s to ${maxMs / 60_000}m.`,
    );
  };
}

export function oneOf<Choice extends string>(...choices: Choice[]): (text: string) => Choice {
  return (text) => {
    const choice = choices.find((each) => each === text.trim().toLowerCase());
    if (choice) return choice;
    throw new InvalidArgumentError(`Give one of ${choices.join(', ')}.`);
  };
}

export function parseSwitch(text: string): boolean {
  if (/^(true|yes|on|1)$/i.test(text.trim())) return true;
  if (/^(false|no|off|0)$/i.test(text.trim())) return false;
  throw new InvalidArgumentError('Give true or false.');
}

export function parseNamespace(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text.trim())) return text.trim();
  throw new InvalidArgumentError('Give a namespace: at most 63 lower-case letters, digits and dashes.');
}

export function parsePrefix(text: string): string {
  if (/^[\w.:-]{1,100}$/.test(text.trim())) return text.trim();
  throw new InvalidArgumentError('Give at most 100 letters, digits and the marks _ . : -');
}

/** `:8080` means every interface, as in Go programs; a bare port means loopback. */
export function parseListen(text: string): ListenAddress {
  const [, ipv6, host, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text.trim()) ?? [];
  if (Number(port) <= 65535)
    return { host: ipv6 ?? ((host ?? '127.0.0.1') || '0.0.0.0'), port: Number(port) };
  throw new InvalidArgumentError('Give HOST:PORT, such as 127.0.0.1:8080.');
}
