/** Plain links within the page, followed without loading it again. */

import { go } from "./address.ts";

export function followLinks(): void {
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const elsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (link?.getAttribute("href")?.startsWith("/") && !link.target && !elsewhere) {
      event.preventDefault();
      go(link.href);
    }
  });
}

/** Makes a table's whole row stand for one of its links, except while text is being selected. */
export function rowLeadsTo(url: string) {
  return (event: MouseEvent) => {
    const onControl = event.target instanceof Element && event.target.closest("a, button");
    if (!onControl && getSelection()?.isCollapsed) go(url);
  };
}
