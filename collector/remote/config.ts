import { X509Certificate } from "node:crypto";
import * as z from "zod";
import { duration, parsedBy, pathFrom } from "../../shared/config/fields.ts";
import { Secret, secret, SECRET_HINT } from "../../shared/config/secret.ts";
import { readSmall } from "../../shared/read-bounded.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { anyUrl } from "../notify/http.ts";

/** The specification forbids setting its own, and the others would break the request. */
const RESERVED_HEADERS =
  /^(?:content-.*|user-agent|x-prometheus-.*|host|connection|transfer-encoding|accept-encoding)$/i;
const HEADER_TEXT = /^[\t\x20-\x7e]*$/;

function certificatesIn(path: string): string {
  try {
    const pem = readSmall(path).toString();
    new X509Certificate(pem).toString();
    return pem;
  } catch (error) {
    throw new Refusal(`must be a file of certificates in PEM form: ${messageOf(error)}`);
  }
}

const isHeaderText = (value: string | Secret): boolean =>
  HEADER_TEXT.test(value instanceof Secret ? value.reveal() : value);

const schema = (folder: string) =>
  z
    .strictObject({
      write: anyUrl(folder).describe("Where the store takes remote write, such as http://store:8428/api/v1/write"),
      query: anyUrl(folder).optional().describe("The store's Prometheus API, such as http://store:8428"),
      resolution: duration
        .refine((ms) => ms >= 1000 && ms <= 240_000, "must be from 1s to 4m, as stores look back 5m for a value")
        .prefault("10s")
        .describe("How often each series is sent"),
      token: secret(folder).refine(isHeaderText, "must be one line of ASCII").optional().describe("A bearer token"),
      user: z
        .string()
        .regex(/^[^:]+$/, "must be a name without a colon")
        .optional()
        .describe("For basic authentication"),
      password: secret(folder).optional().describe("That user's password"),
      ca: pathFrom(folder).transform(parsedBy(certificatesIn)).optional().describe("The store's own CA, in PEM form"),
      headers: z
        .record(
          z.string(),
          z
            .union([z.string(), secret(folder)], { error: `must be text in quotes, or a secret: ${SECRET_HINT}` })
            .refine(isHeaderText, "must be one line of ASCII"),
        )
        .default({})
        .describe('Sent with every request, such as { "X-Scope-OrgID": "lab" }'),
      job: z.string().min(1).default("wakeherd").describe("The `job` label of every series"),
    })
    .superRefine(({ token, user, password, headers }, context) => {
      const fault = (message: string, ...path: string[]): void => context.addIssue({ code: "custom", message, path });
      if (token && user) fault("give a token, or a user and password, but not both", "token");
      if (!user !== !password) fault("user and password go together", user ? "user" : "password");
      for (const name of Object.keys(headers)) {
        if (!/^[\w-]+$/.test(name)) fault("a header's name has only letters, digits, - and _", "headers", name);
        else if (RESERVED_HEADERS.test(name)) fault("the collector sets this header itself", "headers", name);
        else if (/^authorization$/i.test(name)) fault('use "token", or "user" and "password"', "headers", name);
      }
    });

export type RemoteConfig = z.output<ReturnType<typeof schema>>;

/** `folder` is that of the config file. */
export const remoteConfig: (folder: string) => z.ZodType<RemoteConfig> = schema;
