import { Fragment, type JSX } from "preact";
import type { Group } from "../../api/live/protocol.ts";
import type { DomainJson } from "../../tree/routes.ts";
import { useAsked } from "../asked.ts";
import { formatNumber } from "../format.ts";
import { NodeLink } from "../parts/node-link.tsx";
import { hrefWith } from "../route.ts";
import { exactly } from "./filter.ts";

export function useDomains(wanted: boolean): DomainJson[] | undefined {
  return useAsked<DomainJson[]>("/domains", wanted)[0].value;
}

export function NodeLinks({ names }: { names: readonly string[] }): JSX.Element {
  return (
    <>
      {names.map((name, index) => (
        <Fragment key={name}>
          {index > 0 && ", "}
          <NodeLink name={name} />
        </Fragment>
      ))}
    </>
  );
}

interface Props {
  group: Group;
  by: string;
  domains: readonly DomainJson[] | undefined;
}

export function GroupHeading({ group: { name, size, up, attention }, by, domains }: Props): JSX.Element {
  const key = by.replace("label:", "");
  const cells = by === "domain" ? (domains?.filter(({ domain }) => domain === name) ?? []) : [];
  const aggregators = cells.flatMap(({ aggregator }) => aggregator ?? []);
  const successors = cells.length === 1 ? cells[0]!.successors : [];
  return (
    <>
      {name === null ? (
        <strong>No {key}</strong>
      ) : (
        <a href={hrefWith({ search: exactly(key, name) })} title={`Only ${key} ${name}`}>
          <strong>{name || "(empty)"}</strong>
        </a>
      )}
      <small>
        {formatNumber(up)} of {formatNumber(size)} up
      </small>
      {attention > 0 && <span class="pill warn">{formatNumber(attention)} to look at</span>}
      {cells.length > 0 && (
        <small class="succession">
          {aggregators.length > 0 ? "aggregator " : "no aggregator"}
          <NodeLinks names={aggregators} />
          {successors.length > 0 && ", then "}
          <NodeLinks names={successors} />
        </small>
      )}
    </>
  );
}
