import type { IncomingMessage } from "node:http";
import { VERSION, VERSION_HEADER, versionIn } from "../version.ts";
import { PROTOCOL_VERSION } from "../wire/protocol.ts";

/**
 * What to tell an agent whose request is in another version of the protocol, and the operator. Every version has to
 * keep the start of the path, the header and a refusal in plain text, or this could not be said.
 */
export function otherProtocol({ url = "", headers }: IncomingMessage, self: string): string | undefined {
  const theirs = Number(/^\/v(\d{1,6})\//.exec(url)?.[1] ?? PROTOCOL_VERSION);
  if (theirs === PROTOCOL_VERSION) return undefined;
  const release = versionIn(headers[VERSION_HEADER]) ?? "of an unknown version";
  return (
    `the agent runs Wakeherd ${release} (protocol ${theirs}), but ${self} runs ${VERSION} (protocol ${PROTOCOL_VERSION}); ` +
    `upgrade ${theirs > PROTOCOL_VERSION ? self : "the agent"}`
  );
}
