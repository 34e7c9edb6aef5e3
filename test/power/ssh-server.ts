import { once } from "node:events";
import ssh2 from "ssh2";
import { onTestFinished } from "vitest";

/** ssh2's Ed25519 keys do not always parse, so the tests use ECDSA. */
export const newKey = () => ssh2.utils.generateKeyPairSync("ecdsa", { bits: 256 });
export const blobOf = (key) => key.public.split(" ")[1];

export const IDLE = "users=0\ninhibitors=0\nload=0.01\n";

/**
 * A host's SSH server on a loopback address. `status` is what it tells of itself, and `onOrder` is what it does about
 * any other command: by default it exits with 0 and goes dark.
 */
export class SshServer {
  commands = [];
  sources = [];
  status = IDLE;
  hostKeys = [newKey()];
  #server;

  constructor(address, port) {
    Object.assign(this, { address, port });
    onTestFinished(() => this.stop());
  }

  onOrder = (channel) => {
    channel.exit(0);
    channel.end();
    this.stop();
  };

  get orders() {
    return this.commands.filter((command) => !command.endsWith("status"));
  }

  async start() {
    if (this.#server) return this;
    const hostKeys = this.hostKeys.map((key) => key.private);
    this.#server = new ssh2.Server({ hostKeys }, (client, { ip }) => {
      this.sources.push(ip);
      client.on("error", () => {});
      client.on("authentication", (login) => (login.method === "publickey" ? login.accept() : login.reject()));
      client.on("session", (accept) =>
        accept().on("exec", (begin, _, { command }) => this.#run(begin(), command, client)),
      );
    });
    await once(this.#server.listen(this.port, this.address), "listening");
    return this;
  }

  stop() {
    this.#server?.close();
    this.#server = undefined;
  }

  #run(channel, command, client) {
    this.commands.push(command);
    if (!command.endsWith("status")) return this.onOrder(channel, client);
    channel.write(this.status);
    channel.exit(0);
    channel.end();
  }
}
