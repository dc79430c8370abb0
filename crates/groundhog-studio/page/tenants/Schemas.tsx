/** The deployed schemas, and how far a tenant has taken them on. */

import { useLoad } from "../server/useLoad.ts";
import * as views from "../server/views.ts";
import { counted } from "../ui/format.ts";
import { Card, ExactFact, Fact, Listing } from "../ui/layout.tsx";
import { Empty, Outcome } from "../ui/Outcome.tsx";
import { migrate, OpButton } from "./ops.tsx";
import { TenantScreen } from "./TenantScreen.tsx";

export function Schemas() {
  return (
    <div class="page">
      <TenantScreen
        title="Schemas"
        about="They check queries and their writes. The log refuses no event for their sake."
      >
        {({ tenant }, all) => (
          <Status
            tenant={tenant}
            version={all.find(({ id }) => id === tenant)?.schema_version ?? 0}
          />
        )}
      </TenantScreen>
    </div>
  );
}

function Status({ tenant, version }: { tenant: string; version: number }) {
  const status = useLoad(tenant, (signal) => views.schema(tenant, signal));
  return (
    <Outcome of={status}>
      {({ schemas, eel, fingerprint, tenant_fingerprint, pending_migration }) =>
        schemas.length === 0 && !pending_migration ? (
          <Empty icon="schemas" title="No schema is deployed">
            <p>
              Every collection takes any row. For types and indexes, put a schema in a file and
              start the server with <code>--schema FILE</code>.
            </p>
            <Listing
              what="the example"
              text="schema users { name: Text, email: Text indexed, age: Int? }"
            />
          </Empty>
        ) : (
          <>
            <Card
              title="Migration"
              tools={
                pending_migration && (
                  <OpButton class="primary" onClick={() => migrate(tenant)}>
                    Migrate now
                  </OpButton>
                )
              }
            >
              <dl class="facts">
                <Fact name="State">
                  {pending_migration ? (
                    <span class="badge warn">pending</span>
                  ) : (
                    <span class="badge good">up to date</span>
                  )}
                  {pending_migration && " It migrates when its rows are next read."}
                </Fact>
                <Fact name="Version">{version === 0 ? "none yet" : version}</Fact>
                <ExactFact name="Fingerprint" text={fingerprint} />
                {pending_migration && version > 0 && (
                  <ExactFact name="Previous" text={tenant_fingerprint} />
                )}
              </dl>
            </Card>
            <div class="grid">
              {schemas.map((schema) => (
                <Fields key={schema.name} schema={schema} />
              ))}
            </div>
            <Card title="schema.eel">
              <Listing what="the schema file" text={eel} />
            </Card>
          </>
        )
      }
    </Outcome>
  );
}

function Fields({
  schema: { name, fields, nonconforming_rows: misfits },
}: {
  schema: views.Schema;
}) {
  const fit = misfits > 0 && (
    <span class="badge warn">
      {counted(misfits, "row")} {misfits === 1 ? "does" : "do"} not fit
    </span>
  );
  return (
    <Card title={name} tools={fit}>
      <table class="roomy">
        <thead>
          <tr>
            <th>Field</th>
            <th>Type</th>
            <th>Traits</th>
          </tr>
        </thead>
        <tbody>
          {fields.map(({ name, type, indexed, optional }) => (
            <tr key={name}>
              <td class="code">{name}</td>
              <td>{type}</td>
              <td>
                {indexed && <span class="badge info">indexed</span>}{" "}
                {optional && <span class="badge">optional</span>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
