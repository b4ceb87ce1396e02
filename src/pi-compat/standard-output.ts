/**
 * In print mode Pi replaces `process.stdout.write` with a write to standard error, and exports no way around that. The
 * stream's own method is still on its prototype. Pinned by the AWAY05 scenarios.
 */
export function writeToStandardOutput(text: string): void {
  const write: (text: string) => boolean = Object.getPrototypeOf(process.stdout).write;
  write.call(process.stdout, text);
}
