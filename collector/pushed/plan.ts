import { createHash } from "node:crypto";
import { MOST_PARCEL_BYTES, type Delivery, type Parcel } from "../../shared/checks/pushed.ts";
import { MOST_ENTRIES } from "../../shared/config/entries.ts";
import { selectorSchema, selects, type Selectable, type Selector } from "../../shared/selector.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { Group } from "./file.ts";

export interface Allotment extends Delivery {
  /** What it names, whether or not it can be sent. */
  names: { kind: "setting" | "check"; name: string; obstacle?: string }[];
  bytes: number;
  /** Why it is not sent. */
  obstacle?: string;
}

const NOTHING: Allotment = { digest: "", names: [], bytes: 0 };

/** What each node is to have, under one version of the file. Nodes that the same groups select share the work. */
export class Plan {
  readonly #groups: (Group & { selector: Selector })[];
  readonly #sign: (code: string) => string;
  readonly #signed = new Map<string, string>();
  readonly #allotments = new Map<string, Allotment>();

  constructor(groups: readonly Group[], sign: (code: string) => string) {
    this.#groups = groups.map((group) => ({ ...group, selector: selectorSchema.parse(group.select) }));
    this.#sign = sign;
  }

  /** A check can hold a secret, so it goes to no node that is unapproved, or that has made itself fit its group. */
  of(node: Selectable & Pick<FleetNode, "approved" | "vouched">): Allotment {
    const [chosen, withheld] = [new Array<number>(), new Set<string>()];
    this.#groups.forEach(({ selector, checks }, at) => {
      if (!selects(selector, node)) return;
      const isVouched = !node.vouched || selects(selector, node.vouched);
      const secret = isVouched ? [] : Object.keys(checks).filter((name) => checks[name]);
      if (secret.length === 0) chosen.push(at);
      for (const name of secret) withheld.add(name);
    });
    const key = chosen.join();
    let allotment = this.#allotments.get(key);
    if (!allotment) this.#allotments.set(key, (allotment = this.#merge(chosen.map((at) => this.#groups[at]!))));
    if (!node.approved) return { ...NOTHING, names: allotment.names, obstacle: "the node is not approved" };
    if (withheld.size === 0) return allotment;
    const obstacle = `the node changed its own name, domain or labels; \`wakeherd node approve ${node.name}\` accepts that`;
    const others = allotment.names.filter(({ kind, name }) => kind !== "check" || !withheld.has(name));
    return {
      ...allotment,
      names: [...others, ...Array.from(withheld, (name) => ({ kind: "check" as const, name, obstacle }))],
    };
  }

  /** A later group overrides an earlier one, setting by setting and check by check. */
  #merge(groups: readonly Group[]): Allotment {
    const merged: Parcel = { settings: {}, checks: {}, modules: {} };
    for (const { settings, checks, modules } of groups) {
      Object.assign(merged.settings, settings);
      for (const [name, check] of Object.entries(checks)) {
        delete merged.modules[name];
        if (check) merged.checks[name] = check;
        else delete merged.checks[name];
      }
      Object.assign(merged.modules, modules);
    }
    const names = [
      ...Object.keys(merged.settings).map((name) => ({ kind: "setting" as const, name })),
      ...Object.keys(merged.checks).map((name) => ({ kind: "check" as const, name })),
    ];
    if (names.length === 0) return NOTHING;
    // Signatures differ each time that they are made, so the digest is of the code.
    const digest = createHash("sha256").update(JSON.stringify(merged)).digest("base64url").slice(0, 22);
    const signed = Object.entries(merged.modules).map(([name, code]) => [name, this.#signature(code)] as const);
    const parcel = { ...merged, modules: Object.fromEntries(signed) };
    const bytes = Buffer.byteLength(JSON.stringify(parcel));
    if (bytes <= MOST_PARCEL_BYTES && Object.keys(parcel.checks).length <= MOST_ENTRIES) {
      return { digest, parcel, names, bytes };
    }
    const limit = `${MOST_ENTRIES} checks or ${MOST_PARCEL_BYTES / 2 ** 20} MiB`;
    return {
      digest,
      names,
      bytes,
      obstacle: `together they pass the limit of ${limit}, so the node keeps what it had`,
    };
  }

  #signature(code: string): string {
    let signed = this.#signed.get(code);
    if (signed === undefined) this.#signed.set(code, (signed = this.#sign(code)));
    return signed;
  }
}
