// TODO: load the prices from a file
const CENTS = { apple: 40, bread: 250, tea: 320 };

export function price(item) {
  return CENTS[item] ?? 0;
}

export function discount(cents, percent) {
  return cents - percent;
}
