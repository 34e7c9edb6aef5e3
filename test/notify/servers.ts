import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";
import { notifyConfig } from "../../collector/notify/config.ts";
import { JsonFile } from "../../shared/config/json-file.ts";
import { validate } from "../../shared/config/validate.ts";
import { scratch } from "../support/core.ts";

export const SECRET = "s3cr3t-T0ken";

/** Reads a `notify` config as the collector does, beside the given files. */
export function readConfig(config, files = {}) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return validate(new JsonFile("collector.jsonc", JSON.stringify(config, null, 1)), notifyConfig(folder));
}

/** Set `status` and `headers` to change its answers; with status 0 it never answers. It echoes what it was sent. */
export async function httpServer() {
  const self = { tries: [], taken: [], status: 200, headers: {} };
  const server = createServer((request, response) => {
    void text(request).then(
      (body) => {
        const call = { method: request.method, url: request.url, headers: request.headers, body };
        self.tries.push(call);
        if (self.status === 200) self.taken.push(call);
        if (self.status)
          response.writeHead(self.status, request.url, self.headers).end(JSON.stringify(request.headers));
      },
      () => {},
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(stop);
  return Object.assign(self, { url: `http://127.0.0.1:${server.address().port}`, stop });
}

/** Set `status` to an SMTP code to refuse mail, or to 0 for no answer. It knows the user `ops`, and nobody at `gone.test`. */
export async function smtpServer(options = {}) {
  const self = { taken: [], status: 250 };
  const refusal = (responseCode, message) => Object.assign(new Error(message), { responseCode });
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    disabledCommands: ["STARTTLS"],
    closeTimeout: 1,
    onAuth: ({ username, password }, _, done) =>
      username === "ops" && password === SECRET
        ? done(null, { user: username })
        : done(refusal(535, `bad ${password}`)),
    onRcptTo: ({ address }, _, done) => done(address.endsWith("@gone.test") ? refusal(550, "no such user") : null),
    onData(stream, { envelope, user }, done) {
      void text(stream).then((raw) => {
        if (self.status !== 250) return self.status && done(refusal(self.status, "not now"));
        const [head, ...rest] = raw.split("\r\n\r\n");
        const encoded = rest.join("\r\n\r\n");
        const body = /^Content-Transfer-Encoding: base64/m.test(head)
          ? Buffer.from(encoded, "base64").toString()
          : decodeURIComponent(
              encoded
                .replaceAll("=\r\n", "")
                .replaceAll("%", "%25")
                .replaceAll(/=(?=[\dA-F]{2})/g, "%"),
            );
        self.taken.push({ head, body, user, to: envelope.rcptTo.map(({ address }) => address) });
        return done();
      });
    },
    ...options,
  });
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => new Promise((resolve) => server.close(resolve));
  onTestFinished(stop);
  return Object.assign(self, { port: server.server.address().port, stop });
}
