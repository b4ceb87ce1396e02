// Usage: node check.js [milliseconds to pause before each check]
import { setTimeout } from "node:timers/promises";
import { same } from "tiny-check";
import { add, total } from "./src/basket.js";
import { discount, price } from "./src/prices.js";
import { money } from "./src/receipt.js";

process.loadEnvFile();

const checks = [
  ["price of tea", price("tea"), 320],
  ["price of an unknown item", price("caviar"), 0],
  ["add to an empty basket", add([], "tea").length, 1],
  ["total of nothing", total([]), 0],
  ["total of two items", total(["apple", "bread"]), 290],
  ["discount of 0%", discount(200, 0), 200],
  ["discount of 10%", discount(200, 10), 180],
  ["money in the shop's currency", money(290), `${process.env.CURRENCY}2.90`],
];

for (const [name, actual, expected] of checks) {
  await setTimeout(Number(process.argv[2] ?? 0));
  console.log(same(actual, expected) ? `ok ${name}` : `FAIL ${name}: expected ${expected}, got ${actual}`);
  if (!same(actual, expected)) process.exitCode = 1;
}
