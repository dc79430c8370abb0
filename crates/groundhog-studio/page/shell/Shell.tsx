/** What surrounds every screen. */

import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";

import { address, parameter, screen } from "../address/address.ts";
import { count, trouble, views } from "../server/pulse.ts";
import { Problem } from "../server/request.ts";
import { PastBanner } from "../time/PastBanner.tsx";
import { PastContext, usePin } from "../time/past.ts";
import { Confirmation } from "../ui/Confirmation.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Empty, Outcome, ProblemNote } from "../ui/Outcome.tsx";
import { Toast } from "../ui/Toast.tsx";
import { Banners } from "./Banners.tsx";
import { Footer } from "./Footer.tsx";
import { type Screen, SCREENS } from "./screens.tsx";
import { SignIn } from "./SignIn.tsx";

export function Shell() {
  const path = address.value.pathname.replace(/(?<=^\/)index\.html$|(?<=.)\/+$/, "");
  const current = SCREENS.find((screen) => screen.path === path);
  const [pin, pinned] = [usePin(), parameter("pin") !== undefined];
  const main = useRef<HTMLElement>(null);

  const title = `${current?.title ?? "Not found"}${pinned ? " (past)" : ""} · Groundhog Studio`;
  useLayoutEffect(() => void (document.title = title), [title]);
  const shownPath = useRef(path);
  useLayoutEffect(() => {
    if (shownPath.current !== path) main.current?.focus();
    shownPath.current = path;
    main.current?.scrollTo(0, 0);
  }, [path]);

  return (
    <div class={pinned ? "shell past" : "shell"}>
      <header>
        <button class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <span class="brand">
          <img src="/icon.svg" alt="" /> <span>Groundhog</span>
        </span>
        <nav aria-label="Screens">
          {SCREENS.map(
            ({ path: to, title, icon }) =>
              icon && (
                <a key={to} href={screen(to)} aria-current={to === path ? "page" : undefined}>
                  <Icon name={icon} /> {title}
                </a>
              ),
          )}
        </nav>
      </header>
      <section class="banners" aria-label="Notices">
        <Banners needsViews={!current?.logOnly} />
        {pinned && <PastBanner pin={pin} applies={current?.pinned ?? false} />}
      </section>
      <main ref={main} tabIndex={-1}>
        <PastContext.Provider value={pin.value ?? undefined}>
          <Content key={path} of={current} pin={pin} />
        </PastContext.Provider>
      </main>
      <Footer />
      <Confirmation />
      <Toast />
    </div>
  );
}

function Content({ of, pin }: { of?: Screen; pin: ReturnType<typeof usePin> }) {
  const [error] = useErrorBoundary(reportError) as [unknown, unknown];
  const refused = trouble.value?.status === 401 || trouble.value?.status === 403;
  if (error) return <ProblemNote problem={Problem.of(error)} />;
  if (refused || (views.value !== "open" && !of?.logOnly)) return <SignIn />;
  if (count.value === undefined) return <p class="loading">Connecting…</p>;
  if (!of) {
    return (
      <Empty icon="alert" title="There is no such screen">
        <a href={screen("/")}>Go to the events</a>
      </Empty>
    );
  }
  // The present must never be on show under a pin, not even while the pin is looked up.
  return of.pinned && parameter("pin") ? (
    <Outcome of={pin}>{() => <of.View />}</Outcome>
  ) : (
    <of.View />
  );
}
