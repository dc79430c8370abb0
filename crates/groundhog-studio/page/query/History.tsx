/** The queries that were run in this browser. */

import { stored } from "../server/stored.ts";
import { shortened } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";

const MAX_ENTRIES = 50;
const MAX_CHARACTERS = 20_000;

export interface Asked {
  text: string;
  params: string;
}

const saved = stored("queries");

function entries(): Asked[] {
  try {
    const all = JSON.parse(saved.value) as Partial<Asked>[];
    return all.map(({ text, params }) => ({ text: text ?? "", params: params ?? "" }));
  } catch {
    return [];
  }
}

export function remember(asked: Asked): void {
  if (asked.text.length + asked.params.length > MAX_CHARACTERS) return;
  const others = entries().filter(({ text }) => text !== asked.text);
  saved.value = JSON.stringify([asked, ...others].slice(0, MAX_ENTRIES));
}

export function History({ onChoose }: { onChoose: (asked: Asked) => void }) {
  const all = entries();
  const clear = all.length > 0 && (
    <button class="quiet" onClick={() => (saved.value = "")}>
      Clear
    </button>
  );
  return (
    <Card title="History" tools={clear}>
      {all.length === 0 && (
        <p class="note">The queries that you run are kept here, in this browser.</p>
      )}
      <div class="list">
        {all.map((asked) => (
          <button
            key={asked.text}
            class="code"
            title={shortened(asked.text, 1000)}
            onClick={() => onChoose(asked)}
          >
            <span>{shortened(asked.text.replace(/\s+/g, " "), 200)}</span>
          </button>
        ))}
      </div>
    </Card>
  );
}
