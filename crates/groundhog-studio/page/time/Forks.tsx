/** The tree of forks that a tenant is in. */

import type { Tenant } from "../server/views.ts";
import { fork, OpButton } from "../tenants/ops.tsx";
import { useLinkToTenant } from "../tenants/TenantScreen.tsx";
import { number } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import { Card } from "../ui/layout.tsx";

export function Forks({ current, tenants }: { current: string; tenants: Tenant[] }) {
  const linkTo = useLinkToTenant();
  const byId = new Map(tenants.map((tenant) => [tenant.numeric_id, tenant]));
  const forks = Map.groupBy(tenants, (tenant) => tenant.forked_from);

  let root = tenants.find(({ id }) => id === current)?.numeric_id ?? 0;
  for (let parent; (parent = byId.get(root)?.forked_from);) root = parent;

  const branch = (numericId: number) => {
    const [tenant, children] = [byId.get(numericId), forks.get(numericId)];
    return (
      <li key={numericId}>
        <div>
          {tenant ? (
            <a href={linkTo("/time", tenant.id)} aria-current={tenant.id === current || undefined}>
              {tenant.id}
            </a>
          ) : (
            <em class="muted">a deleted tenant</em>
          )}
          {/* A tenant's number is one more than the position where it starts. */}
          {tenant?.forked_from && <small>forked at {number(numericId - 1)}</small>}
          {tenant?.suspended && <span class="badge warn">suspended</span>}
        </div>
        {children && <ul>{children.map((child) => branch(child.numeric_id))}</ul>}
      </li>
    );
  };
  const tools = (
    <OpButton onClick={() => fork(current)}>
      <Icon name="plus" /> Fork
    </OpButton>
  );
  return (
    <Card title="Forks" tools={tools}>
      <ul class="forks">{branch(root)}</ul>
      {!forks.has(root) && (
        <p class="note">There are none yet. A fork is a place to try a change.</p>
      )}
    </Card>
  );
}
