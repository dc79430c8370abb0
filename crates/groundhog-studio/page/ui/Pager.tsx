import type { ComponentChildren } from "preact";

import { number } from "./format.ts";
import { Icon } from "./Icon.tsx";

interface Props {
  labels?: [back: string, on: string];
  /** Each is false where there is no such page. */
  back: (() => void) | false;
  on: (() => void) | false;
  children?: ComponentChildren;
}

export function Pager({ labels = ["Previous", "Next"], back, on, children }: Props) {
  // A button that is really disabled would lose the focus on the last page.
  return (
    <div class="pager">
      <span>{children}</span>
      <button aria-disabled={!back} onClick={back || undefined}>
        <Icon name="left" /> {labels[0]}
      </button>
      <button aria-disabled={!on} onClick={on || undefined}>
        {labels[1]} <Icon name="right" />
      </button>
    </div>
  );
}

export function range(skipped: number, shown: number, total: number): string {
  return `${number(skipped + 1)}–${number(skipped + shown)} of ${number(total)}`;
}
