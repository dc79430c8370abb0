/**
 * Typing over a selection. Left to itself, Chromium would carry the old text's colour over in an
 * inline style, which the security policy refuses and reports.
 */

import { insertBracket } from "@codemirror/autocomplete";
import { EditorView } from "@codemirror/view";

export const overtyping = EditorView.domEventHandlers({
  beforeinput(event, view) {
    const { inputType, data } = event;
    // Only Chromium gives a shadow root a selection of its own.
    const shown = (view.root as Partial<Document>).getSelection?.();
    const [anchor, head] = [shown?.anchorNode, shown?.focusNode];
    if (inputType !== "insertText" || data === null || shown?.type !== "Range" || !anchor || !head)
      return false;
    // The editor hears of a selection a moment after the browser has made it.
    if (view.state.selection.main.empty) {
      view.dispatch({
        selection: {
          anchor: view.posAtDOM(anchor, shown.anchorOffset),
          head: view.posAtDOM(head, shown.focusOffset),
        },
      });
    }
    const typed = { userEvent: "input.type", scrollIntoView: true };
    view.dispatch(
      insertBracket(view.state, data) ??
        view.state.update(view.state.replaceSelection(data), typed),
    );
    return true;
  },
});
