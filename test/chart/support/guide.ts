import { cpSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MAIN } from '../../support/product.js';
import { execute, ROOT } from '../../support/programs.js';
import { must } from './helm.js';

const NEEDS_CONTAINERS_OR_A_DOWNLOAD = /^(kind|docker) |-f https:/m;

/** Runs the `sh` blocks of some pages in bash, in a scratch copy of the files that they use. */
export function guideRunner(pages: string[], { folder, kubeconfig }) {
  const cwd = mkdtempSync(join(folder, 'reader-'));
  for (const part of ['charts', 'examples']) cpSync(join(ROOT, part), join(cwd, part), { recursive: true });
  const sections = pages.flatMap((page) => readFileSync(join(ROOT, page), 'utf8').split(/^##+ /m));
  const notRun = sections
    .flatMap((section) =>
      Array.from(section.matchAll(/^```sh\n([^]*?)^```/gm), ([, script]) => ({
        heading: section.split('\n')[0],
        script,
      })),
    )
    .filter(({ script }) => !NEEDS_CONTAINERS_OR_A_DOWNLOAD.test(script));

  const shell = (script) => {
    const preamble = `set -eo pipefail\ngateway-reconciler() { "$NODE" "$MAIN" "$@"; }\n`;
    const env = { HOME: cwd, KUBECONFIG: kubeconfig, NODE: process.execPath, MAIN };
    return must(execute('bash', ['-c', preamble + script], { cwd, env }));
  };
  /** Runs the first block under a heading that has not run yet, and returns its output. */
  const next = (heading) => {
    const at = notRun.findIndex((block) => block.heading === heading);
    if (at < 0) throw new Error(`no block is left under "${heading}"`);
    return shell(notRun.splice(at, 1)[0].script);
  };
  return { shell, next, notRun };
}
