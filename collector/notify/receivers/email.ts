import * as z from "zod";
import { secret } from "../../../shared/config/secret.ts";
import { codeOf, messageOf } from "../../../shared/refusal.ts";
import { isLoopback } from "../../api/loopback.ts";
import { DeliveryFailure } from "../failure.ts";
import { clip } from "../notice.ts";
import { oneOrMore } from "../routing.ts";
import { bodyOf, titleOf } from "../wording.ts";
import { wishesOf, wishFields, type Receiver, type ReceiverSchema } from "./receiver.ts";

const MOST_BYTES = 50_000;
const PORTS = { tls: 465, starttls: 587, none: 25 };

const address = z
  .string()
  .regex(
    /^(?:[^\s<>@,;]+@[^\s<>@,;]+|[^<>@,;\r\n]*<[^\s<>@,;]+@[^\s<>@,;]+>)$/,
    "must be one address, such as ops@example.org",
  );

function failureOf(error: unknown): DeliveryFailure {
  const { responseCode = 0 } = error as { responseCode?: number };
  // The answer to a login can quote the password.
  const cause = codeOf(error) === "EAUTH" ? `it refused the login (${responseCode})` : clip(messageOf(error), 300);
  return new DeliveryFailure(cause, responseCode >= 500);
}

export function email(folder: string): ReceiverSchema {
  return z
    .strictObject({
      type: z.literal("email").describe("Sends mail by SMTP"),
      host: z
        .string()
        .regex(/^(?:[\w.-]+|[\da-fA-F:]+)$/, "must be a host name or address, with no port or login")
        .toLowerCase()
        .describe("The mail server"),
      port: z
        .int()
        .min(1)
        .max(65535)
        .optional()
        .describe("The server's port, which is 465 with tls and 25 with none. Default: 587"),
      security: z
        .enum(["starttls", "tls", "none"])
        .optional()
        .describe("Encryption, which is tls on port 465 and none on loopback. Default: starttls"),
      user: z.string().min(1).optional().describe("The login at the server"),
      password: secret(folder).optional().describe("Its password"),
      from: address.describe("The sender's address"),
      to: oneOrMore(address).describe("The recipients' addresses"),
      ...wishFields,
    })
    .refine(({ user, password }) => !user === !password, 'must have both "user" and "password", or neither')
    .refine(({ password, security, host }) => !password || security !== "none" || isLoopback(host), {
      path: ["security"],
      message: 'cannot be "none" with a password, which would cross the network unencrypted',
    })
    .transform(({ type, host, port, security, user, password, from, to, ...wishes }): Receiver => {
      const mode = security ?? (port === PORTS.tls ? "tls" : isLoopback(host) ? "none" : "starttls");
      // Loaded now: while apt is at work on an upgrade this file may be gone, and an alarm would wait for the restart.
      const mailer = import("nodemailer");
      return {
        type,
        ...wishesOf(wishes),
        async send(notice, viewUrl, signal) {
          const { createTransport } = await mailer;
          const transport = createTransport({
            host,
            port: port ?? PORTS[mode],
            secure: mode === "tls",
            requireTLS: mode === "starttls",
            ignoreTLS: mode === "none",
            auth: password && { user, pass: password.reveal() },
          });
          const mail = {
            from,
            to,
            subject: titleOf(notice),
            text: bodyOf(notice, viewUrl, MOST_BYTES),
            date: new Date(notice.time),
            messageId: `<${notice.id}@wakeherd>`,
            headers: { "Auto-Submitted": "auto-generated" },
            signal,
          };
          const { rejected } = await transport.sendMail(mail).catch((error: unknown) => {
            throw failureOf(error);
          });
          return rejected.length > 0 ? `the mail server refused ${rejected.join(", ")}` : undefined;
        },
      };
    });
}
