const MAX_SUGGESTIONS = 3;
/** No object's name is longer. */
const MAX_NAME_LENGTH = 253;

/** The names that `typed` may have meant, nearest first. */
export function nearNames(typed: string, names: string[]): string[] {
  const wanted = typed.toLowerCase();
  if (wanted.length > MAX_NAME_LENGTH) return [];
  const tolerance = wanted.length < 4 ? 1 : wanted.length < 9 ? 2 : 3;
  const scored = [...new Set(names)].flatMap((name) => {
    const edits = Math.abs(name.length - wanted.length) > tolerance ? Infinity : distance(wanted, name);
    if (edits <= tolerance) return { name, score: edits };
    return wanted.length > 1 && name.includes(wanted) ? { name, score: tolerance + name.length } : [];
  });
  return scored
    .sort((a, b) => a.score - b.score || (a.name < b.name ? -1 : 1))
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name }) => name);
}

/** Levenshtein's. */
function distance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const replaced = (above[j] ?? 0) + Number(a[i] !== b[j]);
      row.push(Math.min(replaced, (above[j + 1] ?? 0) + 1, (row[j] ?? 0) + 1));
    }
    above = row;
  }
  return above[b.length] ?? 0;
}
