import { sentence } from "./format.ts";

/** A message of the server's, which puts code between backticks. */
export function Message({ text }: { text: string }) {
  const parts = sentence(text).split(/`([^`]+)`/);
  return <>{parts.map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part))}</>;
}
