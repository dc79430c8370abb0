/** The address bar, which holds all that is needed to show the same view again. */

import { signal } from "@preact/signals";

/** A missing, null or empty value leaves its parameter out. */
export type Parameters = Record<string, string | number | null | undefined>;

export const address = signal(new URL(location.href));

addEventListener("popstate", () => (address.value = new URL(location.href)));

export function parameter(name: string): string | undefined {
  return address.value.searchParams.get(name) || undefined;
}

export function wholeParameter(name: string): number | undefined {
  const text = parameter(name) ?? "";
  return /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}

export function withQuery(path: string, parameters: Parameters): string {
  const given = Object.entries(parameters).map(([name, value]) => [name, String(value ?? "")]);
  const query = new URLSearchParams(given.filter(([, value]) => value !== "")).toString();
  return query === "" ? path : `${path}?${query}`;
}

/** Another screen, for the same tenant and point in time. */
export function screen(path: string, parameters: Parameters = {}): string {
  return withQuery(path, { tenant: parameter("tenant"), pin: parameter("pin"), ...parameters });
}

/** This screen, with some parameters changed. */
export function here(parameters: Parameters): string {
  const { pathname, searchParams } = address.value;
  // In a link, a path that starts with two slashes names another host.
  const path = pathname.replace(/^\/+/, "/");
  return withQuery(path, { ...Object.fromEntries(searchParams), ...parameters });
}

export function go(url: string): void {
  if (new URL(url, location.href).href !== location.href) history.pushState(null, "", url);
  address.value = new URL(location.href);
}

/** Leaves no entry in the browser's history. */
export function replace(url: string): void {
  history.replaceState(null, "", url);
  address.value = new URL(location.href);
}
