import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";

import { complete, type Vocabulary } from "./completion.ts";
import { highlight } from "./highlight.ts";
import { marks, type Remark } from "./marks.ts";
import { overtyping } from "./overtyping.ts";
import { theme } from "./theme.ts";

interface Props {
  text: string;
  remarks: Remark[];
  vocabulary: Vocabulary;
  onChange: (text: string) => void;
  onRun: (text: string) => void;
}

const SYNTAX = { commentTokens: { line: "//" }, closeBrackets: { brackets: ["(", "[", "{", '"'] } };

export function Editor(props: Props) {
  const { text, remarks } = props;
  const [host, view, latest] = [
    useRef<HTMLDivElement>(null),
    useRef<EditorView>(null),
    useRef(props),
  ];
  latest.current = props;

  useLayoutEffect(() => {
    // Only in a shadow root does CodeMirror style itself in a way that the security policy allows.
    const root = host.current?.attachShadow({ mode: "open" });
    const run = (editor: EditorView) => {
      closeCompletion(editor);
      latest.current.onRun(editor.state.doc.toString());
      return true;
    };
    const extensions = [
      keymap.of([
        { key: "Mod-Enter", run },
        { key: "Tab", run: acceptCompletion },
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      autocompletion({
        override: [(context) => complete(context, latest.current.vocabulary)],
        icons: false,
      }),
      EditorState.languageData.of(() => [SYNTAX]),
      EditorView.contentAttributes.of({ "aria-label": "Query", tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) latest.current.onChange(state.doc.toString());
      }),
      [placeholder("users |> filter age >= 18 |> take 10"), EditorView.lineWrapping],
      [lineNumbers(), history(), closeBrackets(), overtyping, highlight, theme],
    ];
    const editor = (view.current = new EditorView({ root, parent: root, extensions }));
    return () => editor.destroy();
  }, [host, view, latest]);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (doc && doc.toString() !== text)
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  }, [view, text]);

  useLayoutEffect(() => {
    view.current?.dispatch(
      setDiagnostics(view.current.state, marks(view.current.state.doc, remarks)),
    );
  }, [view, remarks]);

  return <div ref={host} />;
}
