import { createHash } from "node:crypto";
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { Value } from "@sinclair/typebox/value";
import type { Role } from "../tree/types.ts";
import { RoleSnapshot } from "./role-schema.ts";

/** Throws an Error whose message is the cause. */
export function readRole(id: string, source: string, text: string): Role {
  const { frontmatter, body } = parseFrontmatter(text);
  const role = {
    ...frontmatter,
    id,
    source,
    prompt: body,
    contentHash: createHash("sha256").update(text).digest("hex"),
  };
  if (!Value.Check(RoleSnapshot, role)) throw new Error("a key has the wrong type");
  if (role.tools && role.disallowedTools) throw new Error(`"tools" and "disallowedTools" exclude each other`);
  for (const key of ["tools", "disallowedTools"] as const) if (role[key]) role[key] = [...new Set(role[key])];
  return role;
}
