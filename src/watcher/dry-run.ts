import type { Log } from '../runtime/log.js';
import type { Evaluation } from './controller.js';
import { describeWrite } from '../gateway/describe-write.js';

/** Logs each due write once, for as long as it stays due. */
export class DryRunLog {
  readonly #logged = new Map<string, string[]>();

  constructor(private readonly log: Log) {}

  note({ name, writes }: Evaluation): void {
    const due = writes.map(describeWrite);
    const news = due.filter((write) => !this.#logged.get(name)?.includes(write));
    for (const write of news) this.log.info(`dry run: would ${write}`, { gateway: name });
    if (due.length > 0) this.#logged.set(name, due);
    else this.#logged.delete(name);
  }
}
