import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { installPath } from "../../shared/install.ts";
import { until } from "../support/daemons.ts";

/** Debian's nginx with HTTPS at `host`, port 8443, and the `location` block that the manual gives. */
export async function startNginx(folder, host, upstream) {
  const file = (name) => join(folder, name);
  const subject = ["-subj", "/CN=proxy", "-addext", `subjectAltName=IP:${host}`];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", file("proxy.key")];
  execFileSync("openssl", ["req", "-x509", ...key, ...subject, "-out", file("proxy.crt")], { stdio: "pipe" });
  const [, location] = /```nginx\n(.*?)```/s.exec(readFileSync(installPath("docs/access.md"), "utf8"));
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    file("nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http {
       access_log access.log; ${temporary.join(" ")}
       server {
         listen ${host}:8443 ssl; ssl_certificate proxy.crt; ssl_certificate_key proxy.key;
         ${location.replace("127.0.0.1:7411", upstream)}
       }
     }`,
  );
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn("nginx", ["-p", folder, "-c", file("nginx.conf"), "-e", "stderr"], { env, stdio: "inherit" });
  const exited = once(nginx, "exit");
  await once(nginx, "spawn");
  const stop = () => (nginx.kill("SIGKILL"), exited);
  await until("nginx listens", async () => {
    const socket = connect(8443, host);
    await once(socket, "connect");
    return socket.destroy();
  }).catch((error) => stop().then(() => Promise.reject(error)));
  return { ca: file("proxy.crt"), accessLog: () => readFileSync(file("access.log"), "utf8"), stop };
}
