import { XMLParser } from "fast-xml-parser";
import * as z from "zod";
import { secret, type Secret } from "../../shared/config/secret.ts";
import { Refusal } from "../../shared/refusal.ts";
import { anyUrl } from "../notify/http.ts";
import { byNodeName } from "./node-names.ts";
import { workOfUnknownSize, type RunningWork, type Standing, type Survey, type WorkloadManager } from "./workload.ts";
import { callXmlRpc, readXml } from "./xml-rpc.ts";

const STATUS = { enabled: 0, disabled: 1 };
const ALL_OWNERS = -2;
const UNBOUNDED = -1;
const PENDING = 1;
/** By the host's STATE. The others are those of an enabled host, whether or not it could be monitored. */
const STATES: Record<number, Standing["state"]> = { 4: "disabled", 7: "disabled", 8: "withheld" };

interface Settings {
  type: "opennebula";
  url: Secret;
  auth: Secret;
  migrate: boolean;
}

export function openNebulaSettings(folder: string): z.ZodObject & z.ZodType<Settings> {
  return z.strictObject({
    type: z.literal("opennebula").describe("An OpenNebula cloud"),
    url: anyUrl(folder).describe("Such as http://localhost:2633/RPC2"),
    auth: secret(folder).describe("user:password, as in a one_auth file"),
    migrate: z.boolean().default(false).describe("Have the machines of a disabled host rescheduled"),
  });
}

const LISTS = new Set(["HOST_POOL.HOST", "HOST_POOL.HOST.VMS.ID", "VM_POOL.VM"]);
const parser = new XMLParser({
  parseTagValue: false,
  isArray: (_, path) => LISTS.has(String(path)),
  stopNodes: ["HOST_POOL.HOST.TEMPLATE", "HOST_POOL.HOST.MONITORING", "VM_POOL.VM"],
});

const whole = z.string().regex(/^\d+$/).transform(Number);
/** An element without children is read as empty text. */
const childless = z.literal("").transform(() => undefined);
const host = z.object({
  ID: whole,
  NAME: z.string(),
  STATE: whole,
  HOST_SHARE: z.object({ RUNNING_VMS: whole }),
  VMS: z.object({ ID: z.array(whole) }).or(childless),
  TEMPLATE: z.string(),
});
const hostPool = z.object({ HOST_POOL: z.object({ HOST: z.array(host) }).or(childless) });
const vmPool = z.object({ VM_POOL: z.object({ VM: z.array(z.unknown()) }).or(childless) });

type Host = z.output<typeof host>;

/** Machines that OpenNebula finds on a host and did not start are in neither its RUNNING_VMS nor its VMS. */
function wildsOn({ TEMPLATE }: Host): RunningWork[] {
  const count = Number(/<TOTAL_WILDS>(?:<!\[CDATA\[)?(\d+)/.exec(TEMPLATE)?.[1] ?? 0);
  const pin = { code: "unmanaged", reason: "a virtual machine that OpenNebula does not manage runs on it" } as const;
  return workOfUnknownSize("a wild virtual machine", count).map((work) => ({ ...work, pin }));
}

export function openNebula({ url, auth, migrate }: Settings): WorkloadManager {
  let hosts = new Map<string, Host | undefined>();

  async function call(method: string, values: (string | number)[], signal: AbortSignal): Promise<string> {
    const [succeeded, result = ""] = await callXmlRpc(url.reveal(), method, [auth.reveal(), ...values], signal);
    if (succeeded !== "1") throw new Refusal(`${method} failed: ${result.slice(0, 300)}`);
    return result;
  }

  async function readHosts(signal: AbortSignal): Promise<void> {
    hosts = byNodeName(
      readXml(parser, await call("one.hostpool.info", [], signal), hostPool).HOST_POOL?.HOST ?? [],
      ({ NAME }) => NAME,
    );
  }

  async function hostOf(node: string, signal: AbortSignal): Promise<Host> {
    if (!hosts.get(node)) await readHosts(signal);
    const found = hosts.get(node);
    if (!found) throw new Refusal(`OpenNebula has no host named ${node}`);
    return found;
  }

  const setStatus = (status: number) => async (node: string, signal: AbortSignal) => {
    await call("one.host.status", [(await hostOf(node, signal)).ID, status], signal);
  };

  return {
    name: "OpenNebula",
    async survey(names, signal): Promise<Survey> {
      const pending = await call("one.vmpool.info", [ALL_OWNERS, UNBOUNDED, UNBOUNDED, PENDING], signal);
      await readHosts(signal);
      const nodes = new Map<string, Standing>();
      for (const name of names) {
        const found = hosts.get(name);
        if (!found) continue;
        const running = Math.max(found.HOST_SHARE.RUNNING_VMS, found.VMS?.ID.length ?? 0);
        nodes.set(name, {
          state: STATES[found.STATE] ?? "enabled",
          work: [...workOfUnknownSize("a virtual machine", running), ...wildsOn(found)],
        });
      }
      const waiting = readXml(parser, pending, vmPool).VM_POOL?.VM.length ?? 0;
      return { nodes, waiting: workOfUnknownSize("a virtual machine", waiting) };
    },
    cordon: (node, _, signal) => setStatus(STATUS.disabled)(node, signal),
    uncordon: setStatus(STATUS.enabled),
    async drain(node, signal) {
      if (!migrate) return;
      const faults: unknown[] = [];
      // It refuses a machine that is suspended or between two states, which must not hold up the others.
      for (const id of (await hostOf(node, signal)).VMS?.ID ?? []) {
        await call("one.vm.action", ["resched", id], signal).catch((error: unknown) => faults.push(error));
      }
      if (faults.length > 0) throw faults[0];
    },
  };
}
