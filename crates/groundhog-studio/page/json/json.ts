/**
 * JSON that stays as its text. `JSON.parse` would respell numbers and move members with numeric
 * names to the front, and would build all of a large payload to show a screenful of it.
 *
 * The text comes from the server, so it is taken to be valid.
 */

export type Kind = "object" | "array" | "string" | "number" | "boolean" | "null";

const KINDS: Record<string, Kind> = {
  "{": "object",
  "[": "array",
  '"': "string",
  t: "boolean",
  f: "boolean",
  n: "null",
};
const [QUOTE, BACKSLASH, COMMA, SPACE] = [0x22, 0x5c, 0x2c, 0x20];
const opens = (code: number) => code === 0x7b || code === 0x5b;
const closes = (code: number) => code === 0x7d || code === 0x5d;

export class Json {
  static readonly NULL = new Json("null");
  #members?: Map<string, Json>;
  #size?: number;

  private constructor(readonly text: string) {}

  static of(text: string): Json {
    return new Json(text.trim());
  }

  get kind(): Kind {
    return KINDS[this.text.charAt(0)] ?? "number";
  }

  get isContainer(): boolean {
    return opens(this.text.charCodeAt(0));
  }

  /** The number of members or elements. */
  get size(): number {
    if (this.#size === undefined) {
      let values = 0;
      for (
        let at = this.#first();
        at < this.text.length - 1;
        at = next(this.text, end(this.text, at))
      )
        values++;
      this.#size = this.kind === "object" ? values / 2 : values;
    }
    return this.#size;
  }

  /** Up to `limit` members with their names, or elements with their indexes, after `skip` others. */
  entries(limit = Infinity, skip = 0): [string, Json][] {
    const { text, kind } = this;
    const entries: [string, Json][] = [];
    for (
      let at = this.#first(), index = 0;
      at < text.length - 1 && entries.length < limit;
      index++
    ) {
      const nameEnd = kind === "object" ? end(text, at) : at;
      const start = kind === "object" ? next(text, nameEnd) : at;
      const stop = end(text, start);
      if (index >= skip) {
        const name =
          kind === "object" ? (JSON.parse(text.slice(at, nameEnd)) as string) : `${index}`;
        entries.push([name, new Json(text.slice(start, stop))]);
      }
      at = next(text, stop);
    }
    return entries;
  }

  values(limit = Infinity, skip = 0): Json[] {
    return this.entries(limit, skip).map(([, value]) => value);
  }

  get members(): ReadonlyMap<string, Json> {
    return (this.#members ??= new Map(this.entries()));
  }

  /** A member, which is null if it is missing. */
  get(name: string): Json {
    return this.members.get(name) ?? Json.NULL;
  }

  /** For what the server says about data, and never for the data. */
  parse(): unknown {
    return JSON.parse(this.text);
  }

  /** A string's content, and anything else as JSON. */
  get plain(): string {
    return this.kind === "string" ? (this.parse() as string) : this.text;
  }

  #first(): number {
    return this.isContainer ? next(this.text, 0) : this.text.length;
  }
}

/** Where the next name or value starts, past one separator or bracket and any white space. */
function next(text: string, at: number): number {
  while (text.charCodeAt(at) <= SPACE) at++;
  at++;
  while (text.charCodeAt(at) <= SPACE) at++;
  return at;
}

/** Where the name or value that starts at `at` ends. */
function end(text: string, at: number): number {
  for (let depth = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      for (at++; at < text.length && text.charCodeAt(at) !== QUOTE; at++) {
        if (text.charCodeAt(at) === BACKSLASH) at++;
      }
      if (depth === 0) return at + 1;
    } else if (opens(code)) {
      depth++;
    } else if (depth === 0 && (code === COMMA || code <= SPACE || closes(code))) {
      return at;
    } else if (closes(code) && --depth === 0) {
      return at + 1;
    }
  }
  return at;
}
