import { expect, onTestFinished, test } from "vitest";
import { openView } from "./browser.ts";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";

test("off loopback the view speaks only HTTPS, which another host trusts through the collector's CA", async () => {
  const lab = await Lab.start();
  onTestFinished(() => lab.end());
  const [head, laptop] = [await lab.addHost("head"), await lab.addHost("laptop", { light: true })];
  const fleet = await Fleet.start(head, { config: { view: { listen: "0.0.0.0:7411" } } });
  await laptop.write("/tmp/token", (await fleet.cli("api-token", "create", "laptop")).token);
  await laptop.write("/tmp/ca.crt", await head.exec("cat /var/lib/wakeherd-collector/ca.crt"));
  const nodes =
    "node /usr/src/wakeherd/bin/wakeherd.js nodes --json --url https://10.1.0.11:7411 --api-token-file /tmp/token";
  expect(JSON.parse(await laptop.exec(`${nodes} --ca /tmp/ca.crt`))).toEqual([]);
  expect((await laptop.run(nodes)).stderr).toContain("give --ca a copy of ca.crt");
  expect(await laptop.exec("curl -sS --cacert /tmp/ca.crt https://10.1.0.11:7411/")).toContain("<title>Wakeherd");
  expect((await laptop.run("curl -sS http://10.1.0.11:7411/")).stderr).toContain("Empty reply");
  expect((await head.run("runuser -u nobody -- wakeherd nodes")).stderr).toContain("use sudo");

  const { url } = await fleet.cli("login");
  const tunnelled = url.replace("head:7411", `127.0.0.1:${await head.reach(7411)}`);
  const view = await openView(tunnelled, { ignoreHTTPSErrors: true });
  onTestFinished(() => view.close());
  await view.page.getByRole("heading", { name: "Add your first node" }).waitFor();
  expect([view.errors, await view.page.context().cookies()]).toMatchObject([[], [{ secure: true, httpOnly: true }]]);
});
