interface Described {
  type?: string;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  items?: Described;
}

/** What a JSON Schema wants, in words that follow "must be". */
export function expectation({ type, enum: values, minimum, maximum, maxLength, items }: Described): string {
  if (values) return `one of ${values.join(", ")}`;
  if (type === "boolean") return "true or false";
  if (type === "integer") return `a whole number from ${minimum}${maximum ? ` to ${maximum}` : " up"}`;
  if (type === "number") return "a number above 0";
  if (type === "object") return "an object";
  if (type === "array") return `a list, each item ${expectation(items ?? {})}`;
  return maxLength ? `text of at most ${maxLength} characters` : "text";
}

/** A user's value, short enough for a message. */
export function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 60 ? `${text.slice(0, 59)}…` : text;
}
