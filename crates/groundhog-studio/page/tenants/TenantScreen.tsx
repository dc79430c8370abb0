/** The frame of a screen that is about one tenant. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";

import { address, go, here, parameter, replace, screen } from "../address/address.ts";
import * as log from "../server/log.ts";
import { slowCount } from "../server/pulse.ts";
import { useLoad } from "../server/useLoad.ts";
import * as views from "../server/views.ts";
import { usePast } from "../time/past.ts";
import { Heading } from "../ui/layout.tsx";
import { Empty, Outcome } from "../ui/Outcome.tsx";

export const useTenants = () => useLoad("tenants", views.tenants, slowCount.value);

/** A snapshot's name means nothing to another tenant, but its position does. */
export function useLinkToTenant() {
  const past = usePast();
  return (path: string, tenant: string) =>
    screen(path, { tenant, pin: past && `@${past.position}` });
}

/** `default` always exists, and is often empty. */
async function firstOfInterest(signal: AbortSignal): Promise<string> {
  if ((await log.streams("default", signal)).length > 0) return "default";
  const open = (await views.tenants(signal)).filter((tenant) => !tenant.suspended);
  return open.find(({ id }) => id !== "default")?.id ?? "default";
}

interface Props {
  title: string;
  about: string;
  /** Whether it reads rows, which a suspended tenant refuses. */
  readsRows?: boolean;
  children: (target: views.Target, tenants: views.Tenant[]) => ComponentChildren;
}

export function TenantScreen({ title, about, readsRows, children }: Props) {
  const [tenants, past, name, linkTo] = [
    useTenants(),
    usePast(),
    parameter("tenant"),
    useLinkToTenant(),
  ];
  const chosen = useLoad(name, async (signal) => name ?? firstOfInterest(signal));
  useLayoutEffect(() => {
    if (name === undefined && chosen.value) replace(here({ tenant: chosen.value }));
  }, [name, chosen.value]);

  const tenant = tenants.value?.find(({ id }) => id === name);
  const picker = (
    <label class="inset">
      <span>Tenant</span>
      <select
        value={name}
        onChange={(event) => go(linkTo(address.value.pathname, event.currentTarget.value))}
      >
        {!tenant && <option value={name}>{name}</option>}
        {tenants.value?.map(({ id }) => (
          <option key={id} value={id}>
            {id}
          </option>
        ))}
      </select>
    </label>
  );
  const body = (all: views.Tenant[]) => {
    if (name === undefined) return <Outcome of={chosen}>{() => null}</Outcome>;
    if (tenant && !(tenant.suspended && readsRows))
      return children({ tenant: name, pin: past && `@${past.position}` }, all);
    return (
      <Empty
        icon="tenants"
        title={tenant ? `${name} is suspended` : `There is no tenant named ${name}`}
      >
        <p>
          {tenant ? "Its rows can be read again once it is resumed." : "It may have been deleted."}
        </p>
        <a href={screen("/tenants")}>Go to the tenants</a>
      </Empty>
    );
  };
  return (
    <>
      <Heading title={title} about={about} tools={picker} />
      <Outcome key={name} of={tenants}>
        {body}
      </Outcome>
    </>
  );
}
