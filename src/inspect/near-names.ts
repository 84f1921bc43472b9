import leven from 'leven';

const MAX_SUGGESTIONS = 3;
/** No object's name is longer. */
const MAX_NAME_LENGTH = 253;

/** The names that `typed` may have meant, nearest first. */
export function nearNames(typed: string, names: string[]): string[] {
  const wanted = typed.toLowerCase();
  if (wanted.length > MAX_NAME_LENGTH) return [];
  const tolerance = wanted.length < 4 ? 1 : wanted.length < 9 ? 2 : 3;
  const scored = [...new Set(names)].flatMap((name) => {
    const edits = leven(wanted, name.toLowerCase(), { maxDistance: tolerance + 1 });
    if (edits <= tolerance) return { name, score: edits };
    return wanted.length > 1 && name.toLowerCase().includes(wanted)
      ? { name, score: tolerance + name.length }
      : [];
  });
  return scored
    .sort((a, b) => a.score - b.score || (a.name < b.name ? -1 : 1))
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name }) => name);
}
