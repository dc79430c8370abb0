import { here, parameter } from "../address/address.ts";
import type { Loaded } from "../server/useLoad.ts";
import { number, time } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import type { Past } from "./past.ts";

/** `applies` says whether the screen below shows the past. */
export function PastBanner({
  pin: { value },
  applies,
}: {
  pin: Loaded<Past | null>;
  applies: boolean;
}) {
  const pin = parameter("pin") ?? "";
  const parts = [
    !pin.startsWith("@") && `snapshot “${pin}” of ${parameter("tenant") ?? "default"}`,
    value ? `position ${number(value.position)}` : pin.startsWith("@") && pin,
    value?.observedAt && `${time(value.observedAt)} UTC`,
  ];
  return (
    <div class="banner warn" role="status">
      <Icon name="time" />
      <p>
        <strong>{applies ? "You are looking at the past:" : "Pinned to the past:"}</strong>{" "}
        {parts.filter(Boolean).join(", ")}.{" "}
        {applies ? "Nothing can be written." : "This screen is not pinned, and writes nothing."}
      </p>
      <a
        class="button"
        href={here({
          pin: null,
          through: null,
          from: applies ? null : parameter("from"),
          page: null,
        })}
      >
        Back to now
      </a>
    </div>
  );
}
