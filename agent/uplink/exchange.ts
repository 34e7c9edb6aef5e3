import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { request, type RequestOptions } from "node:https";
import type { TLSSocket } from "node:tls";
import { inSubnet, localAddresses } from "../../shared/net/interfaces.ts";
import { whenCertified } from "./connect.ts";

const MOST_BODY_CHARACTERS = 16_384;

export async function bodyText(response: IncomingMessage): Promise<string> {
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk as string;
    if (text.length > MOST_BODY_CHARACTERS) throw new Error("the answer is too long to be Wakeherd's");
  }
  return text;
}

/** One request on a new connection, which it then closes. `from` is this machine's address in it. */
export async function exchange(
  socket: TLSSocket,
  options: RequestOptions,
  body?: (from: string) => string,
): Promise<{ response: IncomingMessage; text: string; from: string }> {
  const outgoing = request({ ...options, createConnection: () => socket });
  whenCertified(socket, () => {
    try {
      outgoing.end(body?.(socket.localAddress ?? ""));
    } catch (error) {
      socket.destroy(error as Error);
    }
  });
  const [response] = (await once(outgoing, "response")) as [IncomingMessage];
  outgoing.on("error", () => {});
  const from = socket.localAddress ?? "";
  return { response, from, text: await bodyText(response).finally(() => socket.destroy()) };
}

/** The subnet through which a connection from this address went. */
export function subnetThrough(from: string, confinedTo: string | undefined): string | undefined {
  return localAddresses(confinedTo).find(({ subnet }) => inSubnet(from, subnet))?.subnet;
}
