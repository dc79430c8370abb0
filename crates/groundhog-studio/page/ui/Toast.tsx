/** A passing word that something was done. */

import { signal } from "@preact/signals";

import { IconButton } from "./Icon.tsx";
import { Message } from "./Message.tsx";

const SHOWN_MS = 8000;

const message = signal("");
let timer: ReturnType<typeof setTimeout> | undefined;

export function announce(text: string): void {
  message.value = text;
  clearTimeout(timer);
  timer = setTimeout(() => (message.value = ""), SHOWN_MS);
}

export function Toast() {
  return (
    <div role="status" aria-label="Last action">
      {message.value && (
        <div class="toast">
          <span>
            <Message text={message.value} />
          </span>
          <IconButton icon="close" label="Dismiss" onClick={() => (message.value = "")} />
        </div>
      )}
    </div>
  );
}
