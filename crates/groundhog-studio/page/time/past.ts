/** The pin: the point in the past that the whole page is held to. */

import { createContext } from "preact";
import { useContext } from "preact/hooks";

import { parameter } from "../address/address.ts";
import * as log from "../server/log.ts";
import { type Loaded, useLoad } from "../server/useLoad.ts";
import * as views from "../server/views.ts";
import { number } from "../ui/format.ts";

export interface Past {
  position: number;
  /** When the event at that position was observed. There is none at position 0. */
  observedAt?: string;
}

export const PastContext = createContext<Past | undefined>(undefined);

/** Undefined in the present. */
export const usePast = () => useContext(PastContext);

/** Looks up the pin in the address. The value is null if there is none. */
export function usePin(): Loaded<Past | null> {
  const pin = parameter("pin");
  const tenant = pin && !pin.startsWith("@") ? (parameter("tenant") ?? "default") : "";
  return useLoad([pin, tenant], async (signal) => (pin ? resolve(pin, tenant, signal) : null));
}

async function resolve(pin: string, tenant: string, signal: AbortSignal): Promise<Past> {
  if (!pin.startsWith("@")) {
    const snapshot = (await views.snapshots(tenant, signal)).find(({ name }) => name === pin);
    if (!snapshot) throw new Error(`the tenant ${tenant} has no snapshot named “${pin}”`);
    return resolve(`@${snapshot.lsn}`, tenant, signal);
  }
  // The server parses the pin, so the page accepts the same times as a query does.
  const last = await log.newest({ pin }, signal);
  const position = last?.position ?? 0;
  if (/^@\d+$/.test(pin) && position !== Number(pin.slice(1))) {
    throw new Error(`the pin ${pin} is past the end of the log, at position ${number(position)}`);
  }
  return { position, observedAt: last?.observed_at };
}
