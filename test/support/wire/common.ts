/**
 * What the wire formats share. Each format is an object with:
 *
 * path:   the URLs that it answers
 * read:   a request's `model`, `thinking`, `system`, `tools` and `messages`, in the terms of ScriptedModel
 * items:  the body's own list of messages, less the system prompt and the cache marks
 * signed: the signatures in those items, each as `{ signature, at }`
 * rules:  for each documented rule, a function of the body that is true if the rule is broken
 * schemaRules: the same, as functions of one tool's schema
 * writer: the functions that stream a reply
 */
import { createHash } from "node:crypto";

export const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

export const isSystem = ({ role }) => role === "system" || role === "developer";

export const sameMembers = (one, other) => String(one.toSorted()) === String(other.toSorted());

export const hasTwins = (values) => new Set(values).size < values.length;

/** The signature of thinking that follows these items. It is valid base64, as Google's must be. */
export function signatureOf({ system, tools }, items) {
  const hash = createHash("sha256").update(JSON.stringify([system, tools, items]));
  return `signed${hash.digest("hex").slice(0, 26)}`;
}

export const SIGNATURE = /signed[0-9a-f]{26}/g;
