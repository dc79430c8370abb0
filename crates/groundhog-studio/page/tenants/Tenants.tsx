import { go, here, wholeParameter } from "../address/address.ts";
import type { Tenant } from "../server/views.ts";
import { Icon } from "../ui/Icon.tsx";
import { Heading } from "../ui/layout.tsx";
import { Outcome } from "../ui/Outcome.tsx";
import { Pager, range } from "../ui/Pager.tsx";
import * as ops from "./ops.tsx";
import { OpButton } from "./ops.tsx";
import { useLinkToTenant, useTenants } from "./TenantScreen.tsx";

const PAGE_TENANTS = 50;

export function Tenants() {
  const tools = (
    <>
      <OpButton onClick={ops.compact}>Compact</OpButton>
      <OpButton onClick={ops.create} class="primary">
        <Icon name="plus" /> New tenant
      </OpButton>
    </>
  );
  return (
    <div class="page">
      <Heading
        title="Tenants"
        about="Each source is a tenant, and so is each fork."
        tools={tools}
      />
      <Outcome of={useTenants()}>{(tenants) => <Table tenants={tenants} />}</Outcome>
    </div>
  );
}

function Table({ tenants }: { tenants: Tenant[] }) {
  const pages = Math.ceil(tenants.length / PAGE_TENANTS);
  const page = Math.min(pages, wholeParameter("page") || 1);
  const skipped = (page - 1) * PAGE_TENANTS;
  const shown = tenants.slice(skipped, skipped + PAGE_TENANTS);
  return (
    <div class="card">
      <table class="roomy">
        <thead>
          <tr>
            <th>Tenant</th>
            <th>ID</th>
            <th>State</th>
            <th>Forked from</th>
            <th>Schema</th>
            <th class="end">Actions</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((tenant) => (
            <Row
              key={tenant.numeric_id}
              tenant={tenant}
              parent={tenants.find(({ numeric_id }) => numeric_id === tenant.forked_from)}
            />
          ))}
        </tbody>
      </table>
      {pages > 1 && (
        <Pager
          back={page > 1 && (() => go(here({ page: page - 1 })))}
          on={page < pages && (() => go(here({ page: page + 1 })))}
        >
          {range(skipped, shown.length, tenants.length)}
        </Pager>
      )}
    </div>
  );
}

function Row({ tenant, parent }: { tenant: Tenant; parent?: Tenant }) {
  const { id, numeric_id, suspended, forked_from, schema_version } = tenant;
  const linkTo = useLinkToTenant();
  const action = (verb: string, op: (name: string) => void, tone = "") => (
    <OpButton class={`quiet ${tone}`} label={`${verb} ${id}`} onClick={() => op(id)}>
      {verb}
    </OpButton>
  );
  return (
    <tr>
      <th scope="row">
        <a href={linkTo("/data", id)}>{id}</a>
      </th>
      <td class="muted">{numeric_id}</td>
      <td>
        <span class={suspended ? "badge warn" : "badge good"}>
          {suspended ? "suspended" : "active"}
        </span>
      </td>
      <td class={parent ? undefined : "muted"}>
        {parent?.id ?? (forked_from === null ? "–" : "a deleted tenant")}
      </td>
      <td>
        <a class="plain" href={linkTo("/schemas", id)}>
          {schema_version === 0 ? "none" : `version ${schema_version}`}
        </a>
      </td>
      <td class="end ops">
        {action("Snapshot", ops.snapshot)}
        {action("Fork", ops.fork)}
        {suspended ? action("Resume", ops.resume) : action("Suspend", ops.suspend)}
        {id === "default" ? <span /> : action("Delete", ops.remove, "destroys")}
      </td>
    </tr>
  );
}
