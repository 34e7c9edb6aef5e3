import { request as plainRequest, STATUS_CODES, type IncomingMessage } from "node:http";
import { request as secureRequest } from "node:https";
import * as z from "zod";
import { parsedBy } from "../../shared/config/fields.ts";
import { Secret, secret, SECRET_HINT } from "../../shared/config/secret.ts";
import { codeOf, Refusal } from "../../shared/refusal.ts";
import { DeliveryFailure } from "./failure.ts";

const PASSING_STATUSES = new Set([408, 425, 429]);

const networkCauses: Record<string, string> = {
  ECONNREFUSED: "nothing listens at its address",
  ECONNRESET: "it closed the connection",
  ENOTFOUND: "its host name is not known",
  EAI_AGAIN: "its host name cannot be looked up",
  ERR_INVALID_CHAR: "its token or a header holds a character that HTTP does not allow",
};

function checkedUrl(given: string | Secret): Secret {
  const url = URL.parse(typeof given === "string" ? given : given.reveal());
  if (!url || !/^https?:$/.test(url.protocol)) throw new Refusal("must be a URL that starts with https:// or http://");
  if (typeof given === "string" && (url.username || url.password || url.search)) {
    throw new Refusal(`has a login or a query, so it counts as a secret: ${SECRET_HINT}`);
  }
  return new Secret(url.href);
}

/** A URL that is itself the credential. */
export function secretUrl(folder: string): z.ZodType<Secret> {
  return secret(folder).transform(parsedBy(checkedUrl));
}

/** A URL that may also be written in place. It is hidden all the same, as a path can hold a token. */
export function anyUrl(folder: string): z.ZodType<Secret> {
  const error = `must be a URL in quotes or, if it holds a token, a secret: ${SECRET_HINT}`;
  return z.union([z.string(), secret(folder)], { error }).transform(parsedBy(checkedUrl));
}

export interface Call {
  url: Secret;
  /** Added to the URL's path. */
  path?: string;
  token?: Secret;
  headers?: Record<string, string>;
  /** Without one, the call is a GET. */
  body?: string;
}

/** How long a server has asked to be left alone, in seconds or until a date. */
export function retryAfterMs({ "retry-after": after = "" }: IncomingMessage["headers"]): number {
  return (/^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now()) || 0;
}

function refusalOf({ statusCode = 0, headers }: IncomingMessage): DeliveryFailure {
  const remedy = statusCode < 400 ? "; redirects are not followed, so give the final URL" : "";
  const message = `it answered ${statusCode} ${STATUS_CODES[statusCode] ?? "(no standard meaning)"}${remedy}`;
  return new DeliveryFailure(message, statusCode < 500 && !PASSING_STATUSES.has(statusCode), retryAfterMs(headers));
}

/** Fails with the status or the error's code alone, since answers and error messages can quote the URL or the token. */
export async function call({ url, path, token, headers, body }: Call, signal: AbortSignal): Promise<void> {
  const target = new URL(url.reveal());
  if (path) target.pathname = `${target.pathname.replace(/\/$/, "")}${path}`;
  const options = {
    method: body === undefined ? "GET" : "POST",
    headers: {
      "user-agent": "wakeherd",
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(token && { authorization: `Bearer ${token.reveal().trim()}` }),
      ...headers,
    },
    agent: false,
    signal,
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = target.protocol === "https:" ? secureRequest : plainRequest;
    request(target, options, resolve).on("error", reject).end(body);
  }).catch((error: unknown) => {
    const code = codeOf(error) ?? "no code";
    throw new DeliveryFailure(`${networkCauses[code] ?? "the connection failed"} (${code})`);
  });
  response.destroy();
  if (response.statusCode! >= 300) throw refusalOf(response);
}
