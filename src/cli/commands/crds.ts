import { stringify } from 'yaml';
import { CRDS } from '../../serve/crds.js';

export function crdsCommand(): void {
  process.stdout.write(
    CRDS.map((crd) => `---\n${stringify(crd, { aliasDuplicateObjects: false, lineWidth: 0 })}`).join(''),
  );
}
