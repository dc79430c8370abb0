import { useState } from "preact/hooks";

import { CopyButton } from "../ui/CopyButton.tsx";
import { download } from "../ui/download.ts";
import { IconButton } from "../ui/Icon.tsx";
import type { Json } from "./json.ts";
import { Tree } from "./Tree.tsx";

/** More than this would take a noticeable time to lay out at once. */
const MAX_UNFOLDED_CHARACTERS = 50_000;

/** A value's tree, with the means to take its exact text away. */
export function JsonView({ title, value, file }: { title: string; value: Json; file: string }) {
  const [unfolded, setUnfolded] = useState(false);
  const unfolds = value.isContainer && value.text.length <= MAX_UNFOLDED_CHARACTERS;
  const save = () => download(file, "application/json", [value.text, "\n"]);
  return (
    <section class="json" aria-label={title}>
      <div class="bar">
        <h3>{title}</h3>
        {unfolds && (
          <button class="quiet" onClick={() => setUnfolded(!unfolded)}>
            {unfolded ? "Fold" : "Unfold all"}
          </button>
        )}
        <CopyButton what="the JSON" text={value.text} />
        <IconButton icon="download" label="Download the JSON" onClick={save} />
      </div>
      <Tree key={String(unfolded)} value={value} unfolded={unfolded} />
    </section>
  );
}
