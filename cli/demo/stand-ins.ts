// What a real machine has beside its agent: sshd, a network card that listens while it is off, and the root effector.
// The product talks to these as it would to the real ones. None of them runs a command: each only calls back.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer, type AddressInfo, type Server } from "node:net";
import ssh2 from "ssh2";
import { outcome, type Order, type Outcome } from "../../agent/effectors/outcome.ts";
import type { CardQuestion } from "../../agent/effectors/read-card.ts";
import { socketAddress } from "../../collector/api/socket-address.ts";
import { broadcastOf } from "../../shared/power/magic-packet.ts";

export interface Keys {
  host: { private: string; public: string };
  collector: { private: string; public: string };
}

export function newKeys(): Keys {
  return { host: ssh2.utils.generateKeyPairSync("ed25519"), collector: ssh2.utils.generateKeyPairSync("ed25519") };
}

/** An SSH server for the collector's key alone. `answer` gives a command's output, or nothing if it is unknown. */
export function sshServer(keys: Keys, answer: (command: string) => string | undefined): Server {
  const allowed = ssh2.utils.parseKey(keys.collector.public);
  if (allowed instanceof Error) throw allowed;
  const server = new ssh2.Server({ hostKeys: [keys.host.private] }, (client) => {
    client.on("error", () => {});
    client.on("authentication", (login) => {
      if (login.method !== "publickey" || !login.key.data.equals(allowed.getPublicSSH())) return login.reject();
      const isGood = !login.signature || allowed.verify(login.blob!, login.signature, login.hashAlgo) === true;
      return isGood ? login.accept() : login.reject();
    });
    client.on("session", (accept) =>
      accept().on("exec", (open, _, { command }) => {
        const channel = open();
        const output = answer(command);
        channel.write(output ?? "");
        channel.exit(output === undefined ? 127 : 0);
        channel.end();
      }),
    );
  });
  return createServer((socket) => server.injectSocket(socket.on("error", () => {})));
}

/** Hears magic packets on loopback. Gives its port, or nothing on a system whose loopback has no broadcast. */
export async function hearMagicPackets(heard: (packet: Buffer) => void): Promise<number | undefined> {
  const socket = createSocket("udp4", heard).unref();
  try {
    await once(socket.bind(0, broadcastOf("127.0.0.0/8")), "listening");
    return socket.address().port;
  } catch {
    return undefined;
  }
}

/** Takes the root effector's place on a socket in `folder`, so that the agent carries out nothing itself. Gives its path. */
export async function standInForEffector(folder: string, obey: (order: Order) => Outcome): Promise<string> {
  const server = createServer((socket) =>
    socket
      .on("error", () => {})
      .once("data", (line) => {
        const asked = JSON.parse(line.toString()) as Order | CardQuestion;
        socket.end(JSON.stringify("readCard" in asked ? outcome("done", "", "Wake-on: g") : obey(asked)));
      }),
  );
  const { path } = socketAddress(folder);
  await once(server.listen(path).unref(), "listening");
  return path;
}

/** A webhook that takes every notice, so that the demo's receiver can be tested. Gives its URL. */
export async function takeNotices(address: string): Promise<string> {
  const server = createHttpServer((request, response) => request.resume().on("end", () => response.end()));
  await once(server.listen(0, address).unref(), "listening");
  return `http://${address}:${(server.address() as AddressInfo).port}/`;
}
