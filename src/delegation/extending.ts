/** What a role takes from the one that it extends or replaces. */
import { allowedTools, askedTools, roleDenies } from "../tree/role.ts";
import type { Role } from "../tree/types.ts";

/** `unset` are the keys that the file sets back to their default, as `model: inherit` does. */
export function extended(base: Role, own: Role, unset: string[]): Role {
  const inherited = { ...base };
  for (const key of unset) Reflect.deleteProperty(inherited, key);
  const role = { ...inherited, ...own, prompt: [base.prompt, own.prompt].filter(Boolean).join("\n\n") };
  const denied = [...(inherited.disallowedTools ?? []), ...(own.disallowedTools ?? [])];
  if (own.tools && !allowedTools(own) && inherited.tools) {
    const names = (sign: string): string[] =>
      (own.tools ?? []).filter((entry) => entry.startsWith(sign)).map((entry) => entry.slice(1));
    const allowed = allowedTools(inherited);
    const earlier = inherited.tools.filter((entry) => !names("+").includes(entry.slice(1)));
    role.tools = [...new Set(allowed ? [...allowed, ...names("+")] : [...earlier, ...own.tools])];
    if (allowed) denied.push(...names("-"));
  }
  return denied.length > 0 ? { ...role, disallowedTools: [...new Set(denied)] } : role;
}

/** The tools that the file asks for, and that only what it inherits denies. */
export function lostTools(own: Role, whole: Role): string[] {
  return askedTools(own).filter((tool) => roleDenies(whole, tool) && !roleDenies(own, tool));
}
