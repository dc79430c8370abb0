/** Text that outlasts a reload and is shared by the tabs of one server. */

import { signal } from "@preact/signals";

export function stored(name: string) {
  const key = `groundhog.${name}`;
  const text = signal("");
  try {
    text.value = localStorage.getItem(key) ?? "";
  } catch {
    // The browser allows no storage, so the text lasts as long as the page.
  }
  addEventListener("storage", (event) => {
    if (event.key === key || event.key === null) text.value = event.newValue ?? "";
  });
  return {
    get value() {
      return text.value;
    },
    set value(next: string) {
      text.value = next;
      try {
        if (next === "") localStorage.removeItem(key);
        else localStorage.setItem(key, next);
      } catch {
        // As above, or the storage is full.
      }
    },
  };
}
