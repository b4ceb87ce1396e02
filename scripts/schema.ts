// Writes setting.schema.json from the TypeBox schema that checks the file. With --check, fails if it is stale.
import fs from "node:fs";
import { SettingFile } from "../src/model/settings.ts";

const file = new URL("../setting.schema.json", import.meta.url);
const text = `${JSON.stringify({ $schema: "http://json-schema.org/draft-07/schema#", ...SettingFile }, null, 2)}\n`;

if (!process.argv.includes("--check")) fs.writeFileSync(file, text);
else if (fs.readFileSync(file, "utf8") !== text) {
  console.error("setting.schema.json is stale: run `npm run schema`.");
  process.exitCode = 1;
}
