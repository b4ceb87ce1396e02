/** `/agents history` over a large store, which is made of copies of one real agent. */
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { parentFilePath } from "../src/store/paths.ts";
import { readParentFiles } from "../test/support/entries.ts";
import { median } from "./compare.ts";

function fillStore(agentDir) {
  const [{ path, root, children, ...head }] = readParentFiles(fs, agentDir);
  const copy = ({ sessionId, sessionFile }) => {
    const id = randomUUID();
    const file = join(dirname(sessionFile), `${id}.jsonl`);
    fs.writeFileSync(file, fs.readFileSync(sessionFile, "utf8").replace(sessionId, id));
    return { sessionId: id, sessionFile: file };
  };
  for (let session = 0; session < 100; session++) {
    const owner = copy(root);
    const agents = Array.from({ length: 10 }, (_, n) => [`agent-${n}`, { ...children.a, ...copy(children.a) }]);
    const content = { ...head, root: owner, owner, children: Object.fromEntries(agents) };
    fs.writeFileSync(parentFilePath(agentDir, owner), JSON.stringify(content));
  }
}

export async function pastWork(rig) {
  rig.childReply = { text: "All work and no play.\n".repeat(5000) };
  for (const name of ["subagent", "ask_subagent"])
    await rig.turn([{ name, args: { name: "a", prompt: "Go.", wait: true } }]);
  fillStore(rig.sandbox.agentDir);
  const bytesRead = () => Number(/rchar: (\d+)/.exec(fs.readFileSync(`/proc/${rig.pi.child.pid}/io`, "utf8"))[1]);
  const times = [];
  let read;
  for (let n = 0; n < 6; n++) {
    const [began, before] = [performance.now(), bytesRead()];
    await rig.pi.send("prompt", { message: "/agents history" });
    times.push(performance.now() - began);
    read = bytesRead() - before;
  }
  const isWhole = rig.pi.events.findLast(({ method }) => method === "notify").message.startsWith("1001 agents");
  const [first, later] = [times[0], median(times.slice(1))].map(Math.round);
  return [
    "`/agents history` over 1,000 agents of 220 KB each, in 100 sessions, lists them all",
    `${first} ms, then ${later} ms; ${(read / 1e6).toFixed(1)} MB read`,
    isWhole,
  ];
}
