/** Says why the server keeps the page out, and takes another token. */

import { useState } from "preact/hooks";

import { trouble, views } from "../server/pulse.ts";
import { offerToken, token } from "../server/token.ts";
import { sentence } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";

const NEW_LINK =
  "With no token configured, the server makes one each time it starts, and prints it in a link. " +
  "Open that link, or paste it here, and this page will go on from where it was.";
const CONFIGURED =
  "Enter one of the tokens in the server’s configuration. This browser will keep it.";

function reason(): [title: string, advice: string] {
  const problem = trouble.value;
  if (problem?.status === 403) return ["Not allowed to read this log", sentence(problem.message)];
  if (problem?.status === 401) {
    return [
      token.value ? "The server does not know this token" : "This log needs a token",
      CONFIGURED,
    ];
  }
  if (views.value === "restarted")
    return ["The server restarted, and printed a new link", NEW_LINK];
  return [
    token.value
      ? "This token is not the server’s present one"
      : "This screen needs the server’s link",
    NEW_LINK,
  ];
}

export function SignIn() {
  const [title, advice] = reason();
  const [text, setText] = useState("");
  const [unfit, setUnfit] = useState(false);
  const submit = (event: Event) => {
    event.preventDefault();
    setUnfit(!offerToken(text));
    setText("");
  };
  return (
    <div class="empty">
      <Icon name="lock" />
      <div role="alert">
        <h1>{title}</h1>
      </div>
      <p>{advice}</p>
      <form class="fields" onSubmit={submit}>
        <label>
          Token or link
          <input
            type="password"
            required
            autocomplete="off"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </label>
        <button class="primary">Continue</button>
      </form>
      {unfit && <p role="alert">That is no token: a token is printable ASCII.</p>}
    </div>
  );
}
