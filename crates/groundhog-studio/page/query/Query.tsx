/** The query editor, its history and its result. */

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { go, here, parameter } from "../address/address.ts";
import type { Target } from "../server/views.ts";
import { TenantScreen } from "../tenants/TenantScreen.tsx";
import { confirm } from "../ui/Confirmation.tsx";
import { shortened } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import { Editor } from "./Editor.tsx";
import { type Asked, History, remember } from "./History.tsx";
import { significant, writes } from "./language.ts";
import { remarksOf, Result } from "./Result.tsx";
import { useRun } from "./useRun.ts";
import { useVocabulary } from "./useVocabulary.ts";

/** The server refuses a much longer address. */
const MAX_ADDRESS_CHARACTERS = 8000;

/** What was being typed, and the query in the address at the time. It outlasts a visit to another screen. */
let left = { q: "", draft: { text: "", params: "" } };

export function Query() {
  return (
    <div class="page">
      <TenantScreen title="Query" about="A collection or log(), then stages joined by |>" readsRows>
        {(target) => <Workbench key={target.pin} target={target} />}
      </TenantScreen>
    </div>
  );
}

function Workbench({ target }: { target: Target }) {
  const [q, params] = [parameter("q") ?? "", parameter("params") ?? ""];
  const [draft, setDraft] = useState(q === "" || q === left.q ? left.draft : { text: q, params });
  useLayoutEffect(() => void (left = { q, draft }), [q, draft]);
  const { run, start, stop } = useRun(target);
  const pending = run !== undefined && !run.answer && !run.problem;
  const writing = pending && writes(run.text);

  // A link runs its query, unless that writes. What this screen put in the address has been run.
  const shown = useRef<Asked>(null);
  useLayoutEffect(() => {
    if (shown.current?.text === q && shown.current.params === params) return;
    if (shown.current) setDraft({ text: q, params });
    shown.current = { text: q, params };
    if (q.trim() === "" || writes(q)) stop();
    else void start(shown.current);
  }, [q, params, start, stop]);

  const submit = (text: string) => {
    if (text.trim() === "" || writing) return;
    const asked = { text, params: text.includes("$") ? draft.params : "" };
    const proceed = () => {
      const fits = encodeURIComponent(text + asked.params).length <= MAX_ADDRESS_CHARACTERS;
      shown.current = fits ? asked : { text: "", params: "" };
      go(here({ q: shown.current.text, params: shown.current.params }));
      remember(asked);
      void start(asked);
      return undefined;
    };
    // Under a pin the server refuses the write, and says why.
    if (!writes(text) || target.pin) proceed();
    else
      confirm({
        title: `Write to ${target.tenant}?`,
        body: <Warning text={text} />,
        verb: "Write",
        destroys: true,
        act: proceed,
      });
  };

  const vocabulary = useVocabulary(target);
  const remarks = useMemo(
    () => (run?.text === draft.text ? remarksOf(run) : []),
    [run, draft.text],
  );
  const takesParams = useMemo(
    () => significant(draft.text).some(({ kind }) => kind === "parameter"),
    [draft.text],
  );
  return (
    <>
      <div class="workbench">
        <div class="card editor">
          <Editor
            text={draft.text}
            remarks={remarks}
            vocabulary={vocabulary}
            onChange={(text) => setDraft((draft) => ({ ...draft, text }))}
            onRun={submit}
          />
          <div class="fields">
            <button class="primary" onClick={() => submit(draft.text)}>
              <Icon name="play" /> Run
            </button>
            {pending && !writing && <button onClick={stop}>Stop</button>}
            {takesParams ? (
              <label class="inset">
                <span>Parameters</span>
                <input
                  class="code"
                  placeholder='{"age": 18}'
                  value={draft.params}
                  onInput={(event) => setDraft({ ...draft, params: event.currentTarget.value })}
                />
              </label>
            ) : (
              <span class="muted">
                <kbd>{navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl"} Enter</kbd> runs,{" "}
                <kbd>Ctrl Space</kbd> completes
              </span>
            )}
          </div>
        </div>
        <History onChoose={setDraft} />
      </div>
      {run && <Result run={run} />}
    </>
  );
}

function Warning({ text }: { text: string }) {
  return (
    <>
      <p>This query changes rows. The log will keep their earlier versions.</p>
      <pre class="listing">{shortened(text, 600)}</pre>
    </>
  );
}
