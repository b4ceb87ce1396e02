/**
 * Importing its extensions is most of what a child's start costs. So once a child has shut down cleanly, the next one of
 * its role and directory gets its modules, as Pi gives a session's to the next after `/new`. No two live ones share any.
 */
import { statSync } from "node:fs";
import { importAfresh } from "../pi-compat/fresh-modules.ts";
import type { MountSpec } from "../tree/session-port.ts";

const MAX_SPARES = 8;

/** One child's modules. */
export interface Modules {
  /** Resolves to the file's default export. */
  load(file: string): Promise<unknown>;
  /** Call once its extensions have shut down. */
  passOn(): void;
}

interface Spare {
  owner: string;
  files: Map<string, { changedAt: number; factory: unknown }>;
}

export class SpareModules {
  /** The oldest first. */
  #spares: Spare[] = [];

  take({ role, cwd, worktree }: MountSpec): Modules {
    const owner = JSON.stringify([role.id, worktree?.cwd ?? cwd]);
    const taken: Spare = this.#spares.findLast((spare) => spare.owner === owner) ?? { owner, files: new Map() };
    this.#spares = this.#spares.filter((spare) => spare !== taken);
    return {
      async load(file) {
        const changedAt = statSync(file).mtimeMs;
        if (taken.files.get(file)?.changedAt !== changedAt)
          taken.files.set(file, { changedAt, factory: await importAfresh(file) });
        return taken.files.get(file)?.factory;
      },
      passOn: () => {
        this.#spares = [...this.#spares.filter((spare) => spare !== taken), taken].slice(-MAX_SPARES);
      },
    };
  }
}
