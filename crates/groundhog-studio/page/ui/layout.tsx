/** The frames that every screen is built from. */

import type { ComponentChildren } from "preact";

import { CopyButton } from "./CopyButton.tsx";

interface Titled {
  title: ComponentChildren;
  about?: ComponentChildren;
  /** Controls at the end of the heading's line. */
  tools?: ComponentChildren;
}

export function Heading({ title, about, tools }: Titled) {
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        {about && <p>{about}</p>}
      </div>
      <div class="tools">{tools}</div>
    </div>
  );
}

export function Card({
  title,
  about,
  tools,
  children,
}: Titled & { title: string; children: ComponentChildren }) {
  return (
    <section class="card" aria-label={title}>
      <div class="bar">
        <h2>
          {title} {about && <small>{about}</small>}
        </h2>
        {tools}
      </div>
      {children}
    </section>
  );
}

/** One line of a `<dl class="facts">`. */
export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** The same for an ID or a hash. */
export function ExactFact({ name, text }: { name: string; text: string }) {
  return (
    <Fact name={name}>
      <code>{text}</code>
      <CopyButton what={`the ${name.charAt(0).toLowerCase()}${name.slice(1)}`} text={text} />
    </Fact>
  );
}

/** Text to read or to copy into a terminal. */
export function Listing({ what, text }: { what: string; text: string }) {
  return (
    <div class="listing">
      <pre>{text}</pre>
      <CopyButton what={what} text={text} />
    </div>
  );
}
