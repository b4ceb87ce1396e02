/** Reading values whose shape is not known. */

/** One property of a value whose shape is not known, such as a model's arguments or stored details. */
export function field(value: unknown, key: string): unknown {
  const holder: object = Object(value);
  return Object.prototype.propertyIsEnumerable.call(holder, key) ? Reflect.get(holder, key) : undefined;
}

/** As `field`, and empty if that is no list. */
export function listAt(value: unknown, key: string): unknown[] {
  const list = field(value, key);
  return Array.isArray(list) ? list : [];
}

/** An object, as JSON means it. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The keys of a JSON Pointer. */
export function keysOf(pointer: string): string[] {
  const keys = pointer.split("/").slice(1);
  return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export const atPointer = (value: unknown, pointer: string): unknown => keysOf(pointer).reduce(field, value);

/** The value of JSON text. Anything else is returned as it is. */
export function parsedIfJson(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

const MAX_DEPTH = 100;

export const TOO_DEEP = `nested more than ${MAX_DEPTH} deep`;

/** Whether code that walks the value could overflow the stack. */
export function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((part) => isTooDeep(part, depth + 1));
}
