import { valueRows, type ComputeRows, type Fact, type FactDescription, type FactValue } from "./fact.ts";

/** A state travels and is stored as its place in this list, so new ones go at the end. */
export const SERVICE_STATES = [
  "running",
  "failed",
  "exited",
  "starting",
  "restarting",
  "stopping",
  "stopped",
  "masked",
  "missing",
] as const;
export type ServiceState = (typeof SERVICE_STATES)[number];

/** In every other state somebody, or systemd, is in charge of the service, so it is neither up nor down. */
export const UP_IN_STATE: Partial<Record<ServiceState, boolean>> = { running: true, failed: false, exited: false };

export const SERVICE_SERIES = "service_state";

/** In the order of a Nagios plugin's exit statuses. */
export const CHECK_STATES = ["ok", "warning", "critical", "unknown"] as const;
export type CheckState = (typeof CHECK_STATES)[number];

export type CheckSeries =
  | "check_up"
  | "check_state"
  | "check_latency_us"
  | "check_status"
  | "check_certificate_s"
  | "check_certificate_permille";

function namedFact(
  probe: string,
  series: typeof SERVICE_SERIES | CheckSeries,
  derive: (value: number) => FactValue | undefined,
  about: FactDescription,
  computeRows?: ComputeRows,
): Fact {
  return {
    ...about,
    param: "name",
    probe,
    bind: (layout) =>
      layout.series.flatMap(({ name, labels }, index) => {
        if (name !== series || labels?.name === undefined) return [];
        return {
          params: { name: labels.name },
          places: [index],
          computeRows,
          read: ({ values }) => (Number.isNaN(values[index]) ? undefined : derive(values[index]!)),
        };
      }),
  };
}

/** A number that a check reports in parts of its `unit`. */
function checkNumber(series: CheckSeries, unit: number, about: FactDescription): Fact {
  return namedFact("checks", series, (value) => value / unit, about, valueRows(unit));
}

function isUp(code: number): boolean | undefined {
  const state = SERVICE_STATES[code];
  return state && UP_IN_STATE[state];
}

export const serviceFacts: readonly Fact[] = [
  namedFact("services", SERVICE_SERIES, isUp, {
    name: "service.up",
    type: "boolean",
    unit: "",
    description: "True while the service runs, false once it has died; no value while it starts or is stopped",
  }),
  namedFact("services", SERVICE_SERIES, (code) => SERVICE_STATES[code], {
    name: "service.state",
    type: "string",
    unit: "",
    description: "What the service is doing",
    values: SERVICE_STATES,
  }),
  namedFact("checks", "check_up", (value) => value === 1, {
    name: "check.up",
    type: "boolean",
    unit: "",
    description: "True once the check passes, false after several failures in a row",
  }),
  namedFact("checks", "check_state", (code) => CHECK_STATES[code], {
    name: "check.state",
    type: "string",
    unit: "",
    description: "How the check's last attempt went; unknown if the check itself is broken",
    values: CHECK_STATES,
  }),
  checkNumber("check_certificate_s", 86_400, {
    name: "check.certificateDaysLeft",
    type: "number",
    unit: "",
    description: "Days until the first certificate of the chain expires; negative once it has",
  }),
  checkNumber("check_certificate_permille", 10, {
    name: "check.certificateLeftPercent",
    type: "number",
    unit: "percent",
    description: "The share of that certificate's life that is left",
  }),
  checkNumber("check_latency_us", 1e6, {
    name: "check.latencySeconds",
    type: "number",
    unit: "seconds",
    description: "How long the check's last answer took; no value if none came",
  }),
  checkNumber("check_status", 1, {
    name: "check.status",
    type: "number",
    unit: "",
    description: "The HTTP status of the check's last answer; no value if none came",
  }),
];
