/** Which events the list shows. */

import { parameter } from "../address/address.ts";

const FIELDS = ["source", "stream", "record_key", "kind", "since", "until"] as const;

export type Filter = Partial<Record<(typeof FIELDS)[number], string>>;

export const NO_FILTER = Object.fromEntries(FIELDS.map((name) => [name, null]));

/** What a change of the filter resets. */
export const FIRST_PAGE = { through: null, from: null };

export function filterInAddress(): Filter {
  return Object.fromEntries(FIELDS.map((name) => [name, parameter(name)]));
}

/** The newest of the same events, as a query of the source's tenant. */
export function asQuery({ stream, record_key, kind, since, until }: Filter): string {
  const tests = [
    ["stream ==", stream],
    ["record_key ==", record_key],
    ["kind ==", kind],
    ["observed_at >=", since],
    ["observed_at <", until],
  ].flatMap(([test = "", value]) =>
    value === undefined ? [] : `${test} ${JSON.stringify(value)}`,
  );
  const filter = tests.length === 0 ? [] : [`filter ${tests.join(" and ")}`];
  return ["log()", ...filter, "sort _lsn desc", "take 100"].join("\n  |> ");
}
