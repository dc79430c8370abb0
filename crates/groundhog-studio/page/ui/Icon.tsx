/** Each is a stroke on a grid of 16. */
const PATHS = {
  events: "M2.5 4h.5M6 4h7.5M2.5 8h.5M6 8h7.5M2.5 12h.5M6 12h7.5",
  data: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13",
  query: "M3 4.5 6.5 8 3 11.5M8.5 12H13",
  time: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 5v3l2 1.5",
  diff: "M8 2.5v6M5 5.5h6M5 12.5h6",
  tenants: "M8 2 2 5l6 3 6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  schemas:
    "M6 2.5c-3 0-.5 5.5-3.5 5.5 3 0 .5 5.5 3.5 5.5M10 2.5c3 0 .5 5.5 3.5 5.5-3 0-.5 5.5-3.5 5.5",
  health: "M1.5 8h3l2-4.5 3 9 2-4.5h3",
  left: "M10 4 6 8l4 4",
  right: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  check: "M3 8.5 6.5 12 13 4.5",
  download: "M8 2.5V10M5 7l3 3 3-3M3 13h10",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3.5v9L12.5 8z",
  plus: "M8 3v10M3 8h10",
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: IconName; label: string; onClick: () => void }) {
  return (
    <button
      type="button"
      class="quiet square"
      aria-label={props.label}
      title={props.label}
      onClick={props.onClick}
    >
      <Icon name={props.icon} />
    </button>
  );
}
