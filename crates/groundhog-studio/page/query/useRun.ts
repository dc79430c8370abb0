/** Running one query at a time. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Json } from "../json/json.ts";
import { beat } from "../server/pulse.ts";
import { Problem } from "../server/request.ts";
import * as views from "../server/views.ts";
import type { Asked } from "./History.tsx";
import { writes } from "./language.ts";

export interface Run {
  text: string;
  /** Neither is set while it runs. */
  answer?: Json;
  problem?: Problem;
  micros?: number;
}

function checked(params: string): string {
  try {
    const text = params.trim() || "{}";
    JSON.parse(text);
    if (text.startsWith("{")) return text;
  } catch {
    // The same advice serves for both faults.
  }
  throw new Error('the parameters must be a JSON object, such as {"age": 18}');
}

export function useRun(target: views.Target) {
  const [run, setRun] = useState<Run | undefined>(undefined);
  const running = useRef<AbortController>(null);
  useLayoutEffect(() => () => running.current?.abort(), []);

  /** The server stops a query when its client leaves. */
  const stop = () => {
    running.current?.abort();
    setRun(undefined);
  };
  const start = async ({ text, params }: Asked) => {
    running.current?.abort();
    const [controller, began, writing] = [new AbortController(), performance.now(), writes(text)];
    // A write is not given up, since nobody would then know whether it was done.
    running.current = writing ? null : controller;
    setRun({ text });
    try {
      const answer = await views.query(target, text, checked(params), controller.signal);
      if (!controller.signal.aborted)
        setRun({ text, answer, micros: 1000 * (performance.now() - began) });
    } catch (error) {
      const problem = writing ? Problem.of(error).ofWrite() : Problem.of(error);
      if (!controller.signal.aborted) setRun({ text, problem });
    }
    if (writing) beat();
  };
  return { run, start, stop };
}
