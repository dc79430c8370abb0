/** Every screen, by its path. None may start with a path of the server's, such as /events. */

import type { ComponentType } from "preact";

import { Data } from "../data/Data.tsx";
import { Events } from "../events/Events.tsx";
import { Health } from "../health/Health.tsx";
import { Query } from "../query/Query.tsx";
import { Record } from "../record/Record.tsx";
import { Schemas } from "../tenants/Schemas.tsx";
import { Tenants } from "../tenants/Tenants.tsx";
import { Diff } from "../time/Diff.tsx";
import { Time } from "../time/Time.tsx";
import type { IconName } from "../ui/Icon.tsx";

export interface Screen {
  path: string;
  title: string;
  View: ComponentType;
  /** Without one, it is not in the navigation. */
  icon?: IconName;
  /** Whether it shows the log as of the pin. */
  pinned?: true;
  /** Whether it does without /api. */
  logOnly?: true;
}

export const SCREENS: Screen[] = [
  { path: "/", title: "Events", icon: "events", View: Events, pinned: true, logOnly: true },
  { path: "/record", title: "Record", View: Record, pinned: true, logOnly: true },
  { path: "/data", title: "Data", icon: "data", View: Data, pinned: true },
  { path: "/query", title: "Query", icon: "query", View: Query, pinned: true },
  { path: "/time", title: "Time", icon: "time", View: Time },
  { path: "/diff", title: "Diff", icon: "diff", View: Diff },
  { path: "/tenants", title: "Tenants", icon: "tenants", View: Tenants },
  { path: "/schemas", title: "Schemas", icon: "schemas", View: Schemas },
  { path: "/health", title: "Health", icon: "health", View: Health },
];
