import { IconButton } from "./Icon.tsx";
import { announce } from "./Toast.tsx";

export function CopyButton({ what, text }: { what: string; text: string }) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      announce(`Copied ${what}.`);
    } catch {
      announce("The browser does not let this page copy. Select the text instead.");
    }
  };
  return <IconButton icon="copy" label={`Copy ${what}`} onClick={() => void copy()} />;
}
