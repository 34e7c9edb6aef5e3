import { Fragment, type JSX } from "preact";
import type { NodeDetailJson } from "../../fleet/node-json.ts";
import { counted, formatBytes } from "../format.ts";
import { Card } from "../parts/card.tsx";

function prefixLength(mask: string): number {
  const parts = mask.split(/[.:]/).map((part) => Number.parseInt(part || "0", mask.includes(":") ? 16 : 10));
  return parts
    .map((part) => part.toString(2))
    .join("")
    .replaceAll("0", "").length;
}

function entries({ inventory, addresses, offer }: NodeDetailJson): [term: string, text: string][] {
  const commands = [...(offer.reboot ? ["reboot"] : []), ...offer.commands.map(({ name }) => name)];
  const known: [string, string][] = [
    ["Reached at", addresses.join(", ")],
    ["Allows", commands.join(", ")],
  ];
  if (!inventory) return known;
  const { hostname, os, cpu, memoryBytes, interfaces } = inventory;
  return [
    ["Host name", hostname],
    ["System", `${os.distribution} ${os.release}`],
    ["Kernel", `${os.kernel} ${os.architecture}`],
    ["CPU", [cpu.model, `${counted(cpu.physicalCores, "core")}, ${counted(cpu.cores, "thread")}`].join("\n")],
    ["Memory", formatBytes(memoryBytes)],
    ...known,
    ...interfaces.map(({ name, mac, addresses }): [string, string] => [
      name,
      [...addresses.map(({ address, mask }) => `${address}/${prefixLength(mask)}`), mac].join("\n"),
    ]),
  ];
}

export function Inventory({ node }: { node: NodeDetailJson }): JSX.Element {
  return (
    <Card title="Inventory">
      <dl class="terms">
        {entries(node)
          .filter(([, text]) => text.trim())
          .map(([term, text]) => (
            <Fragment key={term}>
              <dt>{term}</dt>
              <dd>{text.trim()}</dd>
            </Fragment>
          ))}
      </dl>
      {!node.inventory && <p class="empty">The agent has not sent its inventory yet.</p>}
    </Card>
  );
}
