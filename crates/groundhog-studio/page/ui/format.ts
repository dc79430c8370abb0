/** Figures and times as people read them. Every time is in UTC, as the log's are. */

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export const number = (value: number) => GROUPED.format(value);

export const counted = (count: number, noun: string) =>
  `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function scaled(value: number, units: string[]): string {
  const step = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log10(value / 0.9995) / 3)));
  return `${THREE_DIGITS.format(value / 1000 ** step)} ${units[step] ?? ""}`;
}

export const bytes = (count: number) => scaled(count, ["B", "kB", "MB", "GB", "TB"]);

export const micros = (count: number) => scaled(count, ["µs", "ms", "s"]);

/** From RFC 3339 text or from milliseconds since 1970, to the second. */
export function time(moment: string | number): string {
  return new Date(moment).toISOString().slice(0, 19).replace("T", " ");
}

/**
 * Milliseconds since 1970 for `text` in the form that the server prints, and NaN for any other.
 * The server accepts more forms, which a browser may read differently, such as in local time.
 */
export function parseServerTime(text = ""): number {
  return /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/.test(text) ? Date.parse(text) : NaN;
}

export function shortened(text: string, characters: number): string {
  if (text.length <= characters) return text;
  return `${text.slice(0, characters).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** The server's messages are phrases in lower case. */
export function sentence(message: string): string {
  return message.charAt(0).toUpperCase() + message.slice(1) + (/[.?!]$/.test(message) ? "" : ".");
}
