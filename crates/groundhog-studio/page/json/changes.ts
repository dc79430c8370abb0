/** The fields in which two versions of a payload differ. */

import { quoteName } from "../query/language.ts";
import type { Json } from "./json.ts";

export interface Change {
  /** As a query would spell it. It is empty for the whole payload. */
  path: string;
  before?: Json;
  after?: Json;
}

/** Payloads are canonical, so equal values have equal text. */
export function* changes(before?: Json, after?: Json, path = ""): Generator<Change> {
  if (before?.text === after?.text) return;
  if (before?.kind === "object" && after?.kind === "object") {
    for (const name of new Set([...before.members.keys(), ...after.members.keys()])) {
      const inner = `${path}${path && "."}${quoteName(name)}`;
      yield* changes(before.members.get(name), after.members.get(name), inner);
    }
  } else if (before?.kind === "array" && after?.kind === "array") {
    const [old, now] = [before.values(), after.values()];
    // Without their common ending, one insertion does not show as a change to all that follows it.
    while (old.length !== now.length && old.at(-1)?.text === now.at(-1)?.text) {
      old.pop();
      now.pop();
    }
    for (let index = 0; index < Math.max(old.length, now.length); index++) {
      yield* changes(old[index], now[index], `${path}[${index}]`);
    }
  } else {
    yield { path, before, after };
  }
}
