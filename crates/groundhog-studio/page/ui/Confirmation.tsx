/** The question that comes before everything that writes. */

import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { beat } from "../server/pulse.ts";
import { Problem } from "../server/request.ts";
import { Dialog } from "./Dialog.tsx";
import { ProblemNote } from "./Outcome.tsx";
import { announce } from "./Toast.tsx";

interface Question {
  title: string;
  body: ComponentChildren;
  /** The label of the button that goes ahead. */
  verb: string;
  destroys?: boolean;
  /** Text to ask for. With `must`, only that text lets the user go ahead. */
  field?: { label: string; must?: string };
  /** May return a message to show. If it fails, the dialog stays open and says why. */
  act: (text: string) => Promise<string> | undefined;
}

const asked = signal<Question | undefined>(undefined);
const dismiss = () => (asked.value = undefined);

export function confirm(question: Question): void {
  asked.value = question;
}

addEventListener("popstate", dismiss);

export function Confirmation() {
  return asked.value ? <Form key={asked.value.title} question={asked.value} /> : null;
}

function Form({ question }: { question: Question }) {
  const { title, body, verb, destroys, field, act } = question;
  const [text, setText] = useState("");
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem | undefined>(undefined);
  const ready = !field || (field.must === undefined ? text.trim() !== "" : text === field.must);

  const submit = async (event: Event) => {
    event.preventDefault();
    if (busy || !ready) return;
    setBusy(true);
    try {
      const message = await act(text.trim());
      if (asked.value === question) dismiss();
      if (message) announce(message);
      beat();
    } catch (error) {
      const failure = Problem.of(error).ofWrite();
      if (asked.value === question) setProblem(failure);
      else announce(failure.message);
    }
    setBusy(false);
  };

  return (
    <Dialog title={title} onClose={dismiss}>
      <form onSubmit={(event) => void submit(event)}>
        {body}
        {field && (
          <label>
            {field.label}
            <input
              value={text}
              onInput={(event) => setText(event.currentTarget.value)}
              autocomplete="off"
              spellcheck={false}
            />
          </label>
        )}
        {problem && <ProblemNote problem={problem} />}
        <div class="actions">
          <button type="button" onClick={dismiss}>
            Cancel
          </button>
          <button class={destroys ? "danger" : "primary"} disabled={!ready} aria-busy={busy}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
