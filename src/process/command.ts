/** Runs a shell command of the user's own, `worktree_setup` or `verify`, as Pi runs a model's. */
import { StringDecoder } from "node:string_decoder";
import { createLocalBashOperations, getAgentDir, SettingsManager } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../model/errors.ts";
import { joined } from "../shared/figures.ts";
import { inert } from "../shared/text.ts";
import type { RunCommand } from "../tree/ports.ts";
import { withoutGitRedirects } from "./processes.ts";

const MAX_SHOWN = 8_000;
const MAX_REPORTED = 4_000;

export const runCommand: RunCommand = async ({ command, cwd, target, timeoutMs, timeoutKey, signal, show }) => {
  const settings = SettingsManager.create(target.cwd, getAgentDir(), { projectTrusted: target.trusted });
  const script = joined([settings.getShellCommandPrefix(), command], "\n");
  const decoder = new StringDecoder();
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  let output = "";
  const onData = (data: Buffer): void => {
    output = (output + decoder.write(data)).slice(-MAX_SHOWN);
    show(output);
  };
  const env = { ...withoutGitRedirects(process.env), GIT_TERMINAL_PROMPT: "0" };
  show("");
  const cause = await createLocalBashOperations({ shellPath: settings.getShellPath() })
    .exec(script, cwd, { onData, env, signal: AbortSignal.any([signal, timeout.signal]) })
    .then(
      ({ exitCode }) => (exitCode === 0 ? undefined : `ended with status ${exitCode}`),
      (error: unknown) =>
        timeout.signal.aborted ? `took over ${timeoutMs} ms (${timeoutKey})` : `failed: ${messageOf(error)}`,
    );
  clearTimeout(timer);
  signal.throwIfAborted();
  return cause === undefined ? undefined : { cause, output: inert(output.slice(-MAX_REPORTED)).trim() };
};
