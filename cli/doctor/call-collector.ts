import { connect, type ConnectionOptions, type TLSSocket } from "node:tls";
import type { Identity } from "../../agent/identity.ts";
import { connectTo, fromAddress } from "../../agent/uplink/connect.ts";
import { exchange, subnetThrough } from "../../agent/uplink/exchange.ts";
import { messageOf } from "../../shared/refusal.ts";
import { CA_PATH, certificateName, COLLECTOR, LINK_PATH } from "../../shared/wire/protocol.ts";
import { fingerprintOf, type JoinToken } from "../../shared/wire/token.ts";

const CONNECT_MS = 3500;
const ANSWER_MS = 15_000;

export type CollectorSight =
  | { state: "unreachable" | "stranger"; reason: string }
  /** `subnet` is the one through which it was reached. `reason` is why it would not take this node's link. */
  | { state: "found"; skewMs: number; subnet: string | undefined; reason?: string | undefined };

function get(socket: TLSSocket, path: string, headers = {}): ReturnType<typeof exchange> {
  setTimeout(() => socket.connecting && socket.destroy(new Error("nothing answered")), CONNECT_MS).unref();
  return exchange(socket, { path, headers, signal: AbortSignal.timeout(ANSWER_MS) });
}

/**
 * The collector weighs the certificate before the kind of upgrade. A request for another kind gets either its
 * objection or a 400, and never a link that would be taken for the agent's.
 */
async function objectionTo(
  { ca, certificate, privateKey }: Identity,
  place: ConnectionOptions,
): Promise<string | undefined> {
  const socket = connectTo(COLLECTOR, ca, { ...place, cert: certificate, key: privateKey });
  const { response, text } = await get(socket, LINK_PATH, { connection: "Upgrade", upgrade: "none" });
  return response.statusCode === 400 ? undefined : text;
}

function isCaOf(fingerprint: string, text: string): boolean {
  try {
    return fingerprintOf(text) === fingerprint;
  } catch {
    return false;
  }
}

/** Asks for the collector's CA, and with an identity, whether that still counts. */
export async function lookAtCollector(
  { hosts, port, fingerprint }: Omit<JoinToken, "secret">,
  identity: Identity | undefined,
  address: string | undefined,
): Promise<CollectorSight> {
  const lookAt = async (host: string): Promise<CollectorSight> => {
    const place = { host, port, servername: certificateName(COLLECTOR), ...fromAddress(address) };
    const { response, text, from } = await get(connect({ ...place, rejectUnauthorized: false }), CA_PATH);
    // The header's time is cut to the second.
    const skewMs = Date.now() - Date.parse(response.headers.date ?? "") - 500;
    if (!isCaOf(fingerprint, text)) {
      const answer = response.statusCode === 200 ? "its fingerprint differs" : `it answers: ${text.slice(0, 300)}`;
      return { state: "stranger", reason: `${host}: ${answer}` };
    }
    const subnet = subnetThrough(from, address);
    return { state: "found", skewMs, subnet, reason: identity && (await objectionTo(identity, place)) };
  };
  const failures: Extract<CollectorSight, { state: "unreachable" | "stranger" }>[] = [];
  // In turn, as the agent does, so that no host is tried which the agent would not come to.
  for (const host of hosts) {
    const sight = await lookAt(host).catch((error: unknown) => ({
      state: "unreachable" as const,
      reason: `${host}: ${messageOf(error).trim()}`,
    }));
    if (sight.state === "found") return sight;
    failures.push(sight);
  }
  const reason = failures.map((failure) => failure.reason).join("; ");
  return failures.find(({ state }) => state === "stranger") ?? { state: "unreachable", reason };
}
