import { price } from "./prices.js";

export function add(basket, item) {
  // TODO: refuse an item that has no price
  return [...basket, item];
}

export function total(basket) {
  return basket.reduce((sum, item) => sum + price(item), 0);
}
