import type { Input } from "@earendil-works/pi-tui";

/** Unlike `setValue`, this leaves the cursor at the end. */
export function paste(input: Input, text: string): void {
  input.handleInput(`\x1b[200~${text}\x1b[201~`);
}
