import { useState } from "preact/hooks";

import { go, screen } from "../address/address.ts";
import { count } from "../server/pulse.ts";
import { number, time } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";

/** Pins the page to a time or a position. */
export function Moment() {
  const [opened] = useState(() => time(Date.now()).replace(" ", "T"));
  const pinTo = (spell: (text: string) => string) => (event: SubmitEvent) => {
    event.preventDefault();
    const input = (event.currentTarget as Element).querySelector("input");
    if (input) go(screen("/data", { pin: `@${spell(input.value)}` }));
  };
  // The field leaves out seconds that are zero, and a second lasts to its end.
  const endOfSecond = (text: string) => `${text.padEnd(19, ":00").slice(0, 19)}.999Z`;
  return (
    <Card title="Any moment">
      <p class="note">Every earlier state can be read, with no snapshot taken.</p>
      <form class="fields padded" onSubmit={pinTo(endOfSecond)}>
        <label>
          Time (UTC)
          <input type="datetime-local" step={1} required defaultValue={opened} />
        </label>
        <button>Pin to time</button>
      </form>
      <form class="fields padded" onSubmit={pinTo((text) => String(Number(text)))}>
        <label>
          Position
          <input type="number" required min={0} placeholder={`up to ${number(count.value ?? 0)}`} />
        </label>
        <button>Pin to position</button>
      </form>
    </Card>
  );
}
