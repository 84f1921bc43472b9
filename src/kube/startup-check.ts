import { ConfigError, messageOf } from '../runtime/errors.js';
import { isMisconfiguration } from './errors.js';

/** An API server that has just started refuses everybody for a moment, and new roles take time to apply. */
const PATIENCE_MS = 3000;

/** Ends the process if our set-up is refused at start. After one success, every failure is retried instead. */
export class StartupCheck {
  #worked = false;
  #refusedSince: number | undefined;

  worked(): void {
    this.#worked = true;
  }

  /** Throws once we have been refused for too long. Returns whether this failure may yet end the process. */
  failed(error: unknown): boolean {
    const suspect = !this.#worked && isMisconfiguration(error);
    this.#refusedSince = suspect ? (this.#refusedSince ?? performance.now()) : undefined;
    if (this.#refusedSince !== undefined && performance.now() - this.#refusedSince > PATIENCE_MS) {
      throw new ConfigError(messageOf(error));
    }
    return suspect;
  }
}
