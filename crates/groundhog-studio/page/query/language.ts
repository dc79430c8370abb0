/** What the page knows of the query language: its words, and no grammar. The server checks the rest. */

export const STAGES: Record<string, string> = {
  filter: "EXPR",
  select: "{ path, name: EXPR }",
  sort: "EXPR [desc], …",
  take: "N",
  skip: "N",
  count: "",
  group: "KEY, … { name: count() }",
  distinct: "",
  unnest: "EXPR as NAME",
  join: "COLLECTION as NAME on … == …",
  "left join": "COLLECTION as NAME on … == …",
  expect: 'N [else "CODE"]',
  insert: "{ … }",
  update: "{ field: EXPR }",
  delete: "",
};

export const FUNCTIONS =
  "text number type lower len time day count count_if count_distinct sum avg min max".split(" ");
export const KEYWORDS = "and or not in contains starts_with as on asc desc else".split(" ");
export const CONSTANTS = ["true", "false", "null"];
export const ROW_FIELDS = "_payload _event_id _lsn _observed_at _occurred_at".split(" ");
export const LOG_FIELDS =
  "stream record_key kind payload observed_at occurred_at event_id batch_id source content_hash event_hash _lsn".split(
    " ",
  );

/** The server's lexer has the same rules. One that is cut off still counts, since it is being typed. */
const RULES = {
  comment: /\/\/[^\r\n]*/u,
  string: /"(?:\\[^]|[^"\\\n])*"?/u,
  quoted: /`(?:[^`]|``)*`?/u,
  parameter: /\$[\p{L}\p{N}_]*/u,
  number: /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/u,
  word: /[A-Za-z_][\p{L}\p{N}_]*/u,
  sign: /\|>|\S/u,
};
const KINDS = Object.keys(RULES) as Token["kind"][];
const ANY = new RegExp(
  Object.values(RULES)
    .map(({ source }) => `(${source})`)
    .join("|"),
  "gu",
);

export interface Token {
  kind: keyof typeof RULES;
  text: string;
  from: number;
  to: number;
}

export function tokens(query: string): Token[] {
  return Array.from(query.matchAll(ANY), (match) => ({
    kind: KINDS[match.indexOf(match[0], 1) - 1] ?? "sign",
    text: match[0],
    from: match.index,
    to: match.index + match[0].length,
  }));
}

export const significant = (query: string) =>
  tokens(query).filter(({ kind }) => kind !== "comment");

export const nameOf = ({ kind, text }: Token) =>
  kind === "quoted" ? text.replace(/^`|`$/g, "").replaceAll("``", "`") : text;

export function writes(query: string): boolean {
  return significant(query).some(
    (token, at, all) =>
      all[at - 1]?.text === "|>" && ["insert", "update", "delete"].includes(nameOf(token)),
  );
}

/** Backticks go around what is no word, and around the words that mean something where a name can stand. */
export function quoteName(name: string): string {
  const special = [...CONSTANTS, "not", "atomic", "schema", "query", "use", "tenant"].includes(
    name,
  );
  return /^[A-Za-z_]\w*$/.test(name) && !special ? name : `\`${name.replaceAll("`", "``")}\``;
}
