import { once } from "node:events";
import { isIP } from "node:net";
import { connect } from "node:tls";
import type { TlsTarget } from "../../../shared/checks/check.ts";
import type { Source } from "../source.ts";
import { authoritiesOf, chainExpiry, expiryProblem } from "./trust.ts";

export function tlsSource(target: TlsTarget): Source {
  const { host, port, serverName = host, verifyCertificate = true } = target;
  const servername = isIP(serverName) ? undefined : serverName;
  return {
    async ask(over) {
      // The verdict is read below, since a refused handshake would hide the dates. Nothing is sent on it.
      const socket = connect({ host, port, servername, ca: authoritiesOf(target), rejectUnauthorized: false });
      over.addEventListener("abort", () => socket.destroy());
      await once(socket, "secureConnect");
      const expiry = chainExpiry(socket);
      const isTrusted = socket.authorized || !verifyCertificate;
      const distrust = isTrusted ? undefined : `the certificate is not trusted (${String(socket.authorizationError)})`;
      return { ...expiry, problem: expiryProblem(expiry) ?? distrust };
    },
  };
}
