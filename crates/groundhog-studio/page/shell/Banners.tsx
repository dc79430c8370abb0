/** What has happened to the connection. */

import { ailment, restartedAt, trouble, views } from "../server/pulse.ts";
import { NO_ANSWER } from "../server/request.ts";
import { screen } from "../address/address.ts";
import { sentence, time } from "../ui/format.ts";
import { Icon, IconButton } from "../ui/Icon.tsx";

export function Banners({ needsViews }: { needsViews: boolean }) {
  const problem = trouble.value;
  if (problem?.status === 401 || problem?.status === 403) return null;
  if (problem) {
    return (
      <div class="banner bad" role="alert">
        <Icon name="alert" />
        <p>
          {problem.status === NO_ANSWER ? (
            <strong>The connection to the server is lost. </strong>
          ) : (
            <strong>The server cannot answer. {sentence(problem.message)} </strong>
          )}
          What you see may be out of date. The page will resume when this server answers again.
        </p>
      </div>
    );
  }
  if (ailment.value) {
    return (
      <div class="banner bad" role="alert">
        <Icon name="alert" />
        <p>
          <strong>The server is not healthy.</strong> {sentence(ailment.value)}
        </p>
      </div>
    );
  }
  if (views.value !== "open") {
    return needsViews ? null : (
      <div class="banner info" role="status">
        <Icon name="lock" />
        <p>
          {views.value === "restarted" && (
            <strong>The server restarted, and printed a new link. </strong>
          )}
          Events need no token here. The other screens need the one in the server’s link.
        </p>
        <a href={screen("/data")}>Enter it</a>
      </div>
    );
  }
  return restartedAt.value ? (
    <div class="banner info" role="status">
      <Icon name="check" />
      <p>
        <strong>The server restarted</strong> at {time(restartedAt.value)} UTC. The page has
        resumed.
      </p>
      <IconButton icon="close" label="Dismiss" onClick={() => (restartedAt.value = undefined)} />
    </div>
  ) : null;
}
