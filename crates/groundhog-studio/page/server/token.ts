/** The token that goes with every request. */

import { here, parameter, replace } from "../address/address.ts";
import { stored } from "./stored.ts";

export const token = stored("token");

/** Takes a token, or a link that holds one. Returns false for what no header could carry. */
export function offerToken(text: string): boolean {
  const query = /^\s*https?:\/\/[^\s?]*\?([^\s#]*)/.exec(text)?.[1];
  const given = (new URLSearchParams(query).get("token") ?? text).trim();
  const fits = /^[ -~]+$/.test(given);
  if (fits) token.value = given;
  return fits;
}

export function takeTokenFromAddress(): void {
  const given = parameter("token");
  if (given === undefined) return;
  replace(here({ token: null }));
  offerToken(given);
}
