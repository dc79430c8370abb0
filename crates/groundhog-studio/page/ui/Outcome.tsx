/** What stands in for data that is not there. */

import type { ComponentChildren } from "preact";

import type { Problem } from "../server/request.ts";
import type { Loaded } from "../server/useLoad.ts";
import { Icon, type IconName } from "./Icon.tsx";
import { Message } from "./Message.tsx";

export function Outcome<T>({
  of,
  children,
}: {
  of: Loaded<T>;
  children: (value: T) => ComponentChildren;
}) {
  if (of.problem) return <ProblemNote problem={of.problem} />;
  if (of.value === undefined) return <p class="loading">Loading…</p>;
  return <>{children(of.value)}</>;
}

export function ProblemNote({ problem }: { problem: Problem }) {
  return (
    <p class="callout bad" role="alert">
      <Icon name={problem.status === 403 ? "lock" : "alert"} />
      <span>
        {problem.status === 403 && <strong>Not allowed. </strong>}
        <Message text={problem.message} />
      </span>
    </p>
  );
}

export function Empty(props: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}
