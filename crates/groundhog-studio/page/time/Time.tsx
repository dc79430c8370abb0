/** Snapshots, moments and forks. */

import { parameter, screen } from "../address/address.ts";
import { useLoad } from "../server/useLoad.ts";
import * as views from "../server/views.ts";
import { OpButton, snapshot } from "../tenants/ops.tsx";
import { TenantScreen } from "../tenants/TenantScreen.tsx";
import { number, time } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import { Card } from "../ui/layout.tsx";
import { Outcome } from "../ui/Outcome.tsx";
import { Forks } from "./Forks.tsx";
import { Moment } from "./Moment.tsx";

export function Time() {
  return (
    <div class="page">
      <TenantScreen
        title="Time"
        about="Pin the page to the past, name the present, or branch from it."
      >
        {({ tenant }, tenants) => (
          <>
            <Snapshots tenant={tenant} />
            <div class="grid">
              <Moment />
              <Forks current={tenant} tenants={tenants} />
            </div>
          </>
        )}
      </TenantScreen>
    </div>
  );
}

function Snapshots({ tenant }: { tenant: string }) {
  const snapshots = useLoad(tenant, (signal) => views.snapshots(tenant, signal));
  const tools = (
    <OpButton class="primary" onClick={() => snapshot(tenant)}>
      <Icon name="plus" /> Take snapshot
    </OpButton>
  );
  const table = (all: views.Snapshot[]) => (
    <table class="roomy">
      <thead>
        <tr>
          <th>Name</th>
          <th>Taken (UTC)</th>
          <th class="end">Position</th>
          <th class="end">Collections</th>
          <th class="end">Actions</th>
        </tr>
      </thead>
      <tbody>
        {all.toReversed().map(({ name, created_at, lsn, pages }) => (
          <tr key={name}>
            <th scope="row">
              <bdi>{name}</bdi>{" "}
              {name === parameter("pin") && <span class="badge warn">pinned</span>}
            </th>
            <td class="nowrap">{time(created_at * 1000)}</td>
            <td class="end">{number(lsn)}</td>
            <td class="end">{number(pages)}</td>
            <td class="end nowrap">
              <a
                class="button quiet"
                aria-label={`Diff to now from ${name}`}
                href={screen("/diff", { from: name })}
              >
                Diff to now
              </a>
              <a
                class="button quiet"
                aria-label={`Pin to ${name}`}
                href={screen("/data", { pin: name })}
              >
                Pin
              </a>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
  return (
    <Card title="Snapshots" tools={tools}>
      <Outcome of={snapshots}>
        {(all) =>
          all.length > 0 ? (
            table(all)
          ) : (
            <p class="note">
              {tenant} has none yet. A snapshot is a name for one position, and copies nothing.
            </p>
          )
        }
      </Outcome>
    </Card>
  );
}
