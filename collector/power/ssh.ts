import { createHash } from "node:crypto";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import ssh2, { type Client, type ParsedKey, type ServerHostKeyAlgorithm } from "ssh2";
import type { Secret } from "../../shared/config/secret.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { Trust } from "./known-hosts.ts";

const MOST_OUTPUT = 4096;

/** Each algorithm with its type of key, the best first. */
const HOST_KEY_ALGORITHMS: [ServerHostKeyAlgorithm, string][] = [
  ["ssh-ed25519", "ssh-ed25519"],
  ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256"],
  ["ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384"],
  ["ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521"],
  ["rsa-sha2-512", "ssh-rsa"],
  ["rsa-sha2-256", "ssh-rsa"],
];

export interface SshTarget {
  address: string;
  port: number;
  user: string;
  key: Secret;
  trust: Trust;
  localAddress: string | undefined;
  timeoutMs: number;
}

export interface Ran {
  /** Missing if the connection was reset or went silent first, or a signal ended the command. */
  status: number | undefined;
  stdout: string;
  stderr: string;
}

export function checkPrivateKey(key: Secret, where: string): void {
  const parsed = ssh2.utils.parseKey(key.reveal());
  if (parsed instanceof Error || ![parsed].flat()[0]?.isPrivateKey()) {
    throw new Refusal(`${where} is not a private key without a passphrase; make one with ssh-keygen -t ed25519 -N ""`);
  }
}

/** The line that lets a private key in, as authorized_keys has it. */
export function publicLineOf(key: Secret): string {
  const parsed = [ssh2.utils.parseKey(key.reveal())].flat()[0] as ParsedKey;
  return `${parsed.type} ${parsed.getPublicSSH().toString("base64")}`;
}

/** A server shows one of its keys, so the types that can be checked are asked for first. */
function algorithmsFor({ keys }: Trust): ServerHostKeyAlgorithm[] {
  const isKnown = (type: string): number => Number(keys.some((key) => Buffer.from(key, "base64").indexOf(type) === 4));
  return HOST_KEY_ALGORITHMS.toSorted(([, a], [, b]) => isKnown(b) - isKnown(a)).map(([algorithm]) => algorithm);
}

function distrust(key: Buffer, { address, trust }: SshTarget): string | undefined {
  const isIt = (known: string): boolean => Buffer.from(known, "base64").equals(key);
  const fingerprint = `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
  if (trust.revoked.some(isIt)) return `the host key of ${address}, ${fingerprint}, is revoked in known_hosts`;
  if (trust.keys.some(isIt)) return undefined;
  const what = trust.keys.length > 0 ? "a new host key" : "an unknown host key";
  return `${address} shows ${what}, ${fingerprint}, which its agent has not reported and power.ssh.knownHosts lacks`;
}

/** One login. Every wait in it has a deadline. */
export class SshSession {
  readonly #client: Client = new ssh2.Client();
  readonly #socket: Socket;
  readonly #timeoutMs: number;
  #closed = false;

  private constructor({ address, port, localAddress, timeoutMs }: SshTarget, signal: AbortSignal) {
    this.#timeoutMs = timeoutMs;
    this.#socket = connect({ host: address, port, localAddress, noDelay: true }).on("error", () => {});
    const close = (): void => this.close();
    signal.addEventListener("abort", close);
    this.#client.on("error", close);
    this.#socket.on("close", () => {
      this.#closed = true;
      signal.removeEventListener("abort", close);
    });
  }

  /** Throws a `Refusal` for a host key that cannot be trusted, and any other error for a host that cannot be reached. */
  static async open(target: SshTarget, signal: AbortSignal): Promise<SshSession> {
    const session = new SshSession(target, signal);
    const { address, port, user, key, trust, timeoutMs } = target;
    const timer = setTimeout(() => session.#socket.destroy(new Error("no answer in time")), timeoutMs);
    let objection: string | undefined;
    try {
      await once(session.#socket, "connect", { signal });
      await new Promise<void>((resolve, reject) => {
        session.#client.on("ready", resolve).on("error", reject);
        session.#socket.on("close", () => reject(new Error("the connection closed")));
        session.#client.connect({
          sock: session.#socket,
          username: user,
          privateKey: key.reveal(),
          readyTimeout: 0,
          algorithms: { serverHostKey: algorithmsFor(trust) },
          hostVerifier: (shown: Buffer) => (objection = distrust(shown, target)) === undefined,
        });
      });
      return session;
    } catch (error) {
      session.close();
      if (objection) throw new Refusal(objection);
      throw new Error(`cannot log in to ${user}@${address} on port ${port} (${messageOf(error)})`, { cause: error });
    } finally {
      clearTimeout(timer);
    }
  }

  /** Throws only if the command has certainly not begun. */
  run(command: string): Promise<Ran> {
    if (this.#closed) return Promise.reject(new Error("the SSH connection closed before the command was sent"));
    return new Promise((resolve, reject) => {
      const ran: Ran = { status: undefined, stdout: "", stderr: "" };
      const end = (): void => {
        clearTimeout(timer);
        resolve(ran);
      };
      const timer = setTimeout(end, this.#timeoutMs);
      this.#socket.once("close", end);
      this.#client.exec(command, (error, channel) => {
        // The same callback tells of a server's refusal and of a connection that was lost after the request.
        if (error && !this.#closed && /Unable to exec|Channel open failure/.test(error.message)) {
          reject(new Error(`the SSH server refused to run "${command}"`));
        }
        if (error) return end();
        channel.on("data", (bytes: Buffer) => (ran.stdout = (ran.stdout + String(bytes)).slice(-MOST_OUTPUT)));
        channel.stderr.on("data", (bytes: Buffer) => (ran.stderr = (ran.stderr + String(bytes)).slice(-MOST_OUTPUT)));
        channel.on("exit", (status: number | null) => (ran.status = status ?? undefined));
        channel.on("close", end).on("error", end);
      });
    });
  }

  close(): void {
    this.#client.end();
    this.#socket.destroy();
  }
}
