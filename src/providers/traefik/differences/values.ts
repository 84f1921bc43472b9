import { isIP } from 'node:net';

const UNITS: Record<string, number> = { k: 2 ** 10, m: 2 ** 20, g: 2 ** 30 };

/** The bytes in an nginx size, such as `8m`. */
export function bytesOf(size: string): number | undefined {
  const [, digits, unit = ''] = /^(\d{1,12})([kmg]?)$/.exec(size.trim().toLowerCase()) ?? [];
  const bytes = Number(digits) * (UNITS[unit] ?? 1);
  return Number.isSafeInteger(bytes) ? bytes : undefined;
}

export function itemsOf(list: string): string[] {
  return list.split(',').map((item) => item.trim());
}

/** An IP address or a CIDR range. */
export function isAddressRange(text: string): boolean {
  const [, address = '', bits = '0'] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

/** Look-arounds, atomic groups, back references and possessive quantifiers: nginx has them, and Go does not. */
export function needsPcre(pattern: string): boolean {
  // Without escapes and character classes, every bracket that is left is syntax.
  const syntax = pattern.replace(/\\[^1-9KZ]/gs, 'x').replace(/\[[^[\]]*\]/g, 'x');
  return /\(\?(<?[=!]|>)|\\[1-9KZ]|[*+?]\+/.test(syntax);
}
