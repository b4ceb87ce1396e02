/** Draws docs/demo.svg: the screen of the demo, in the real Pi, while its three agents work. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createColorPalette, defaultNamedColorsMap, parseAnsiSequences } from "ansi-sequence-parser";
import { eventually } from "../test/support/eventually.ts";
import { REPOSITORY, Sandbox } from "../test/support/sandbox.ts";
import { Terminal } from "../test/support/terminal.ts";

const SIZE = { columns: 88, rows: 24 };
const CELL = { width: 8.4, height: 18 };
const MARGIN = 14;
const [BACKGROUND, FOREGROUND] = ["#18181e", "#d4d4d4"];
const palette = createColorPalette({ ...defaultNamedColorsMap, magenta: "#c678dd", brightMagenta: "#c678dd" });

const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const at = (cells) => Math.round(cells * CELL.width * 10) / 10;

/** Each run of text is placed and sized by its cells, so the columns line up in any reader's font. */
function shapesOf(screen) {
  const shapes = [];
  let [column, row] = [0, 0];
  for (const { value, foreground, background, decorations } of parseAnsiSequences(screen)) {
    for (const [nth, text] of value.split("\n").entries()) {
      if (nth > 0) [column, row] = [0, row + 1];
      const [x, y, cells] = [at(column), row * CELL.height, [...text].length];
      column += cells;
      if (background && text) {
        const size = `width="${at(cells)}" height="${CELL.height}"`;
        shapes.push(`<rect x="${x}" y="${y}" ${size} fill="${palette.value(background)}"/>`);
      }
      if (!text.trim()) continue;
      const fill = foreground ? palette.value(foreground) : FOREGROUND;
      const weight = decorations.has("bold") ? "bold" : "normal";
      const style = `fill="${fill}" font-weight="${weight}" opacity="${decorations.has("dim") ? 0.6 : 1}"`;
      shapes.push(`<text x="${x}" y="${y + 13}" textLength="${at(cells)}" ${style}>${escaped(text)}</text>`);
    }
  }
  return shapes;
}

function svgOf(screen) {
  const [width, height] = [at(SIZE.columns) + 2 * MARGIN, SIZE.rows * CELL.height + 2 * MARGIN];
  const font = 'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14"';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" ${font}>`,
    "<title>Pi with three subagents at work</title>",
    `<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" xml:space="preserve" style="white-space: pre" shape-rendering="crispEdges">`,
    ...shapesOf(screen),
    "</g>",
    "</svg>\n",
  ].join("\n");
}

const sandbox = new Sandbox();
const command = ["env", "COLORTERM=truecolor", process.execPath, join(REPOSITORY, "demo/main.ts")];
const terminal = new Terminal(sandbox, [], { ...SIZE, command });
try {
  const screen = await eventually(() => {
    const now = terminal.capture("-e", "-N");
    if (now.includes("Working") || !/checks that pass.*mapper.*todos.*node check\.js/s.test(now))
      throw new Error(`The agents are not at work:\n${now}`);
    return now;
  }, 60_000);
  // The footer names the demo's temporary directory.
  writeFileSync(join(REPOSITORY, "docs/demo.svg"), svgOf(screen.replace(/\/\S+(?=\/app)/g, "~")));
} finally {
  // On this signal the demo ends its Pi and removes its home.
  if (terminal.running) process.kill(terminal.pid, "SIGTERM");
  await eventually(() => {
    if (terminal.running) throw new Error("The demo has not ended.");
  });
  terminal.close();
  sandbox.remove();
}
