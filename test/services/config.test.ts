import { expect, test } from "vitest";
import { parseConfig, startNode } from "./node.ts";

test("paths start at the config's folder, and a unit is a service unless it says otherwise", () => {
  const { services, commands } = parseConfig({
    services: { php: { unit: "php8.2-fpm" }, app: { pidFile: "run/app.pid", restart: ["./start", "./as-written"] } },
    commands: { trim: { run: ["fstrim", "/"] } },
  });
  expect(services.php.unit).toBe("php8.2-fpm.service");
  expect(services.app.pidFile).toBe("/etc/wakeherd/run/app.pid");
  expect(services.app.start.argv).toEqual(["/etc/wakeherd/start", "./as-written"]);
  expect(commands.trim).toMatchObject({ argv: ["fstrim", "/"], timeoutMs: 60_000 });
});

test("the offer is what the config names, and an empty config offers nothing", async () => {
  const node = await startNode({
    services: { app: { pidFile: "app.pid", restart: ["true"], startTime: "2m", dependsOn: ["db1/postgres"] } },
    commands: { trim: { run: ["true"], timeout: "5s" } },
  });
  expect(node.probes.map(({ name }) => name)).toEqual(["services"]);
  expect(node.offer).toEqual({
    services: [{ name: "app", startTimeMs: 120_000, dependsOn: ["db1/postgres"] }],
    checks: [],
    commands: [{ name: "trim", timeoutMs: 5000 }],
    reboot: false,
  });
  expect(await startNode({})).toMatchObject({ probes: [], offer: { services: [], commands: [], reboot: false } });
});

const nginx = { nginx: { unit: "nginx" } };

test.each([
  [{ services: { a: {} } }, '3:10: "a" must have "unit", or "pidFile" and "restart"'],
  [{ services: { a: { pidFile: "p" } } }, '"restart" is missing'],
  [{ services: { a: { pidfile: "p" } } }, 'did you mean "pidFile"?'],
  [{ services: { a: { pidFile: "p", restart: "/etc/init.d/a restart" } } }, "no shell reads it"],
  [{ services: { a: { pidFile: "p", restart: [] } } }, "must name a program first"],
  [{ services: { a: { unit: "a", restart: ["x"] } } }, '"restart" cannot stand beside "unit"'],
  [{ services: { a: { unit: "php*" } } }, "must be the name of one unit"],
  [{ services: { a: { unit: "--force" } } }, "must be the name of one unit"],
  [{ services: { a: { unit: "getty@.service" } } }, "must be the name of one unit"],
  [{ services: { "a/b": { unit: "a" } } }, "must be up to 64 letters"],
  [{ services: { ...nginx, a: { unit: "a", dependsOn: ["ngnix"] } } }, 'no service "ngnix"; did you mean "nginx"?'],
  [{ services: nginx, checks: { c: { tcp: "h:1", service: "toString" } } }, 'no service "toString"'],
  [{ checks: { c: {} } }, 'must have one of "http", "tcp"'],
  [{ checks: { c: { http: "localhost:8080" } } }, "must be a URL"],
  [{ checks: { c: { tcp: "localhost" } } }, "must be a host and a port"],
  [{ checks: { c: { tcp: "h:1", body: "ok" } } }, '"body" is only for a check with "http"'],
  [{ checks: { c: { tcp: "h:1", every: "0s" } } }, '"every" must be between 50ms and 1d'],
  [{ checks: { c: { http: "http://h/", headers: { a: "b\r\nc: d" } } } }, "must be one line"],
  [{ commands: { c: { run: ["x"], timeout: "30d" } } }, '"timeout" must be between 50ms and 1d'],
])("%j is refused", (config, words) => {
  expect(() => parseConfig(config)).toThrow(words);
});
