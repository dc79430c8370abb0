/** Keeping a component's data loaded and fresh. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { revision } from "./pulse.ts";
import { Problem } from "./request.ts";

const RETRY_MS = 2000;

/** Neither member is set during the first load. */
export interface Loaded<T> {
  value?: T;
  problem?: Problem;
}

/** `previous` is the last value, if the log has only grown since. */
type Load<T> = (signal: AbortSignal, previous: T | undefined) => Promise<T>;

/**
 * Loads what `subject` names, and never shows the value of another subject. It loads again when
 * `freshness` changes or the server's state does, with the old value on show meanwhile. A slow load
 * is neither interrupted for that nor piled upon.
 */
export function useLoad<T>(subject: unknown, load: Load<T>, freshness?: unknown): Loaded<T> {
  const key = JSON.stringify([subject]);
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  const latest = useRef(load);
  latest.current = load;
  const refresh = useRef(() => {});

  useLayoutEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let good: { value: T; revision: number } | undefined;
    let [wanted, running] = [false, false];
    let retry: ReturnType<typeof setTimeout> | undefined;
    const once = async () => {
      clearTimeout(retry);
      const at = revision.peek();
      try {
        const value = await latest.current(signal, good?.revision === at ? good.value : undefined);
        good = { value, revision: at };
        return { value };
      } catch (error) {
        const problem = Problem.of(error);
        if (problem.passing) retry = setTimeout(() => void run(), RETRY_MS);
        return problem.passing && good ? { value: good.value } : { problem };
      }
    };
    const run = async () => {
      wanted = true;
      if (running) return;
      for (running = true; wanted && !signal.aborted;) {
        wanted = false;
        const outcome = await once();
        if (!controller.signal.aborted) setState({ key, ...outcome });
      }
      running = false;
    };
    refresh.current = () => void run();
    return () => controller.abort();
  }, [key]);

  const now = revision.value;
  useLayoutEffect(() => refresh.current(), [key, freshness, now]);
  return state.key === key ? state : {};
}
