import type { Health } from "../server/status.ts";
import { micros, number } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";

/** The histogram of the time to write and sync a group of batches. */
export function Flushes({
  flushes: { count, total_micros, max_micros, buckets },
}: {
  flushes: Health["fsync"];
}) {
  const bars = buckets.map(({ le_micros, count }, at) => {
    const label =
      le_micros === null
        ? `> ${micros(buckets[at - 1]?.le_micros ?? 0)}`
        : `≤ ${micros(le_micros)}`;
    return { label, count };
  });
  const used = (bar: { count: number }) => bar.count > 0;
  const shown = bars.slice(Math.max(0, bars.findIndex(used) - 1), bars.findLastIndex(used) + 2);
  const most = Math.max(...bars.map((bar) => bar.count));
  return (
    <Card
      title="Flush latency"
      about={count > 0 && `mean ${micros(total_micros / count)}, longest ${micros(max_micros)}`}
    >
      {count === 0 ? (
        <p class="note">Nothing has been written since the server started.</p>
      ) : (
        <dl class="histogram">
          {shown.map(({ label, count }) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>
                {count > 0 && <span style={{ width: `${(80 * count) / most}%` }} />}
                {number(count)}
              </dd>
            </div>
          ))}
        </dl>
      )}
    </Card>
  );
}
