import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { unescape as decode } from "node:querystring";
import { marked } from "marked";
import { filesIn, isFile, read } from "./files.ts";

function tokensOf(text, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(text), (token) => void (types.includes(token.type) && found.push(token)));
  return found;
}

const plain = ({ type, tokens, text = "" }) => tokens?.map(plain).join("") ?? (type === "html" ? "" : text);

/** A page's anchors, made from its headings as GitHub makes them, or written as HTML. */
function anchorsOf(text) {
  const anchors = new Set();
  for (const heading of tokensOf(text, "heading")) {
    const slug = plain(heading)
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  for (const { raw } of tokensOf(text, "html")) {
    for (const [, name] of raw.matchAll(/\b(?:id|name)="([^"]+)"/g)) anchors.add(name);
  }
  return anchors;
}

/** Checks the relative links of README.md and of every page under docs/. */
export function deadLinks(root, skipped) {
  const anchors = new Map();
  const hasAnchor = (file, anchor) => {
    if (!isFile(root, file)) return false;
    if (file.endsWith(".md")) {
      if (!anchors.has(file)) anchors.set(file, anchorsOf(read(root, file)));
      return anchors.get(file).has(anchor);
    }
    const [, first, last = first] = /^L([1-9]\d*)(?:-L(\d+))?$/.exec(anchor) ?? [];
    return Math.max(first, last) <= read(root, file).trimEnd().split("\n").length;
  };
  const fault = (page, href) => {
    if (/^([a-z][a-z\d+.-]*:|\/\/)/i.test(href)) return undefined;
    const [path, anchor] = href.split("#").map((part) => decode(part.replace(/\?.*/, "")));
    const file = path ? posix.join(path.startsWith("/") ? "." : posix.dirname(page), path) : page;
    if (file.split("/")[0] === ".." || !existsSync(join(root, file))) return "dead link";
    return anchor && !hasAnchor(file, anchor) ? "dead anchor" : undefined;
  };
  return ["README.md", ...filesIn(root, "docs", ".md")]
    .filter((page) => isFile(root, page) && !skipped.includes(page))
    .flatMap((page) =>
      tokensOf(read(root, page), "link", "image").flatMap(({ href }) => {
        const found = fault(page, href);
        return found ? `${page}: ${found} ${href}` : [];
      }),
    );
}
