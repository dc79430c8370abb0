import type { Health } from "../server/status.ts";
import { number, time } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";

export function Damage({ reports }: { reports: Health["corruption"]["reports"] }) {
  return (
    <Card title="Damage reports">
      {reports.length > 0 && (
        <table class="roomy">
          <thead>
            <tr>
              <th>Place</th>
              <th class="end">Reads</th>
              <th class="end">Last seen (UTC)</th>
            </tr>
          </thead>
          <tbody>
            {reports.map(({ identity, count, last_seen_unix_secs }) => (
              <tr key={identity}>
                <td class="code">{identity}</td>
                <td class="end">{number(count)}</td>
                <td class="end nowrap">{time(last_seen_unix_secs * 1000)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <p class="note">
        {reports.length === 0 && "No read has met damage since the server started. "}
        <code>groundhog verify</code> checks the whole log
        {reports.length > 0 && (
          <>
            , and <code>groundhog salvage DEST</code> copies what is intact
          </>
        )}
        .
      </p>
    </Card>
  );
}
