// The side task that decides on a parcel. It runs apart from the agent, since the schemas cost megabytes.
import { createPublicKey } from "node:crypto";
import type * as z from "zod";
import type { CheckConfig } from "../../shared/checks/check.ts";
import { checkConfig } from "../../shared/checks/config.ts";
import type { Parcel, PushedItem } from "../../shared/checks/pushed.ts";
import { entryName, MOST_ENTRIES } from "../../shared/config/entries.ts";
import { probesConfig, type ProbesConfig } from "../../shared/probes/config.ts";
import { messageOf } from "../../shared/refusal.ts";
import { verifyModule } from "../../shared/wire/signed.ts";
import type { AgentConfig } from "../config.ts";
import { entryOf } from "../services/entries.ts";
import { objectionToCheck, objectionToSetting } from "./objection.ts";

export interface Application {
  parcel: Parcel;
  own: AgentConfig;
  /** The collector's certificate. */
  ca: string;
}

export interface Admission {
  settings: Partial<ProbesConfig>;
  checks: Record<string, CheckConfig>;
  items: PushedItem[];
}

const LONGEST_REASON = 500;

/** The collector has checked it already, so a fault here comes from a difference of versions. */
function parsed<Value>(schema: z.ZodType<Value> | undefined, value: unknown): Value {
  const result = schema?.safeParse(value);
  if (result?.success) return result.data;
  const fault = result ? ` (${result.error.issues[0]!.message})` : "";
  throw new Error(`this agent does not understand it${fault}; upgrade the agent`);
}

/** Takes each setting and check by itself, so that one that is refused does not hold up the others. */
export function admit({ parcel, own, ca }: Application): Admission {
  const admission: Admission = { settings: {}, checks: {}, items: [] };
  const decide = (kind: PushedItem["kind"], name: string, take: () => void): void => {
    try {
      take();
      admission.items.push({ kind, name });
    } catch (error) {
      admission.items.push({ kind, name, refusal: messageOf(error).slice(0, LONGEST_REASON) });
    }
  };

  for (const [name, value] of Object.entries(parcel.settings)) {
    decide("setting", name, () => {
      const setting = { [name]: parsed(entryOf<z.ZodType>(probesConfig, name), value) };
      const objection = objectionToSetting(setting, own);
      if (objection) throw new Error(objection);
      Object.assign(admission.settings, setting);
    });
  }
  const { probes } = { ...own, ...admission.settings };
  const schema = checkConfig("/");
  let room = MOST_ENTRIES - Object.keys(own.checks).length;
  for (const [name, value] of Object.entries(parcel.checks)) {
    decide("check", name, () => {
      const check = parsed(schema, value);
      const objection = objectionToCheck(parsed(entryName, name), check, own);
      if (objection) throw new Error(objection);
      if (probes && !probes.includes("checks")) throw new Error('the node\'s "probes" leave out "checks"');
      if (room <= 0) throw new Error(`the node has the limit of ${MOST_ENTRIES} checks`);
      if (check.target.kind === "module") {
        const signed = Buffer.from(entryOf(parcel.modules, name) ?? "", "base64");
        check.target.code = verifyModule(createPublicKey(ca), signed);
      }
      admission.checks[name] = check;
      room--;
    });
  }
  return admission;
}
