/** The names that the editor offers for a tenant. They are read when it first asks for them. */

import { useRef } from "preact/hooks";

import { pageOfRows } from "../data/rows.ts";
import type { Json } from "../json/json.ts";
import * as views from "../server/views.ts";
import type { Vocabulary } from "./completion.ts";

const KEEP_MS = 10_000;

/** Keeps an answer for a while. Where there is none, completion does without. */
function remembering<T>() {
  const kept = new Map<string, Promise<T[]>>();
  return (key: string, read: (signal: AbortSignal) => Promise<T[]>): Promise<T[]> => {
    const known = kept.get(key);
    if (known) return known;
    const answer = read(AbortSignal.timeout(3 * KEEP_MS)).catch(() => []);
    kept.set(key, answer);
    void answer.then(() => setTimeout(() => kept.delete(key), KEEP_MS));
    return answer;
  };
}

export function useVocabulary(target: views.Target): Vocabulary {
  const { names, rows } = useRef({
    names: remembering<string>(),
    rows: remembering<Json>(),
  }).current;
  return {
    collections: () =>
      names("", async (signal) =>
        (await views.collections(target, signal)).map(({ name }) => name),
      ),
    sample: (collection) =>
      rows(collection, async (signal) => {
        const page = await pageOfRows(target, collection, 0, signal);
        return page.rows.flatMap(({ fields }) => fields ?? []);
      }),
  };
}
