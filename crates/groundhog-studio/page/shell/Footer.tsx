import { screen } from "../address/address.ts";
import { count, server, stats, trouble, views } from "../server/pulse.ts";
import { PAGE_BYTES } from "../server/status.ts";
import { token } from "../server/token.ts";
import { bytes, counted, number } from "../ui/format.ts";

export function Footer() {
  const [problem, figures] = [trouble.value, stats.value];
  const refused = problem?.status === 401 || problem?.status === 403;
  const connected = !problem && count.value !== undefined;
  const named = connected && views.value === "open" ? server.value?.named_token : undefined;
  return (
    <footer>
      <span class={connected ? "dot good" : "dot bad"}>
        {connected ? "Connected" : refused ? "No access" : "Not connected"}
      </span>
      {!refused && count.value !== undefined && <span>{counted(count.value, "event")}</span>}
      {!refused && figures && (
        <>
          <span>{bytes(figures.page_count * PAGE_BYTES)} stored</span>
          <span>{bytes(figures.wal_bytes)} tail</span>
          <span>{number(figures.checkpoint_lsn)} sealed</span>
          {figures.corruption_count > 0 ? (
            <a class="dot bad" href={screen("/health")}>
              Damage found
            </a>
          ) : (
            <span class="optional">No damage seen</span>
          )}
        </>
      )}
      <span class="place" title={figures?.db_dir}>
        {!refused && figures?.db_dir}
      </span>
      {named && (
        <span>
          {named.name} ({named.scopes.join(", ")})
        </span>
      )}
      {token.value && (
        <button class="link" onClick={() => (token.value = "")}>
          Forget token
        </button>
      )}
    </footer>
  );
}
