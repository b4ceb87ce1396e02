export function money(cents) {
  // TODO: support other currencies
  return `$${(cents / 100).toFixed(2)}`;
}
