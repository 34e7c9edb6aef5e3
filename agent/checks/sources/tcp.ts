import { once } from "node:events";
import { connect } from "node:net";
import type { Endpoint } from "../../../shared/checks/check.ts";
import type { Source } from "../source.ts";

export function tcpSource({ host, port }: Endpoint): Source {
  return {
    async ask(over) {
      const socket = connect({ host, port });
      over.addEventListener("abort", () => socket.destroy());
      await once(socket, "connect");
      return {};
    },
  };
}
