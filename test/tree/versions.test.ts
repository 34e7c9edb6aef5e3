import { afterAll, beforeAll, expect, test } from "vitest";
import { VERSION } from "../../shared/version.ts";
import { PROTOCOL_VERSION } from "../../shared/wire/protocol.ts";
import { LoopbackFleet, until, wakeherd } from "../support/daemons.ts";

const asModule = (code) => `data:text/javascript,${encodeURIComponent(code)}`;

/** The environment in which the bundles are another release: its number and the paths are rewritten as they load. */
function release(version, protocol = PROTOCOL_VERSION) {
  const hooks = `export async function load(url, context, next) {
    const loaded = await next(url, context);
    if (!url.includes("/dist/")) return loaded;
    const source = String(loaded.source)
      .replaceAll('name:"wakeherd",version:"${VERSION}"', 'name:"wakeherd",version:"${version}"')
      .replaceAll('_PATH="/v${PROTOCOL_VERSION}/', '_PATH="/v${protocol}/');
    return { ...loaded, source };
  }`;
  const register = `import { register } from "node:module"; register(${JSON.stringify(asModule(hooks))});`;
  return { NODE_OPTIONS: `--no-deprecation --import=${asModule(register)}` };
}

const config = { probes: ["uptime"] };
let fleet, odd;

async function restartOdd(env) {
  await odd.stop();
  Object.assign(odd, { env, output: "" }).start();
}

beforeAll(async () => {
  fleet = await LoopbackFleet.start({ rules: {} });
  const [first] = await fleet.join(["first"], { config });
  await until("it aggregates", () => first.output.includes("this node is the aggregator"));
  [odd] = await fleet.join(["odd"], { config });
});
afterAll(() => fleet?.end());

test.each([
  ["99.0.0", PROTOCOL_VERSION + 1, (other) => other],
  ["0.0.1", PROTOCOL_VERSION - 1, () => "the agent"],
])(
  "an agent of release %s and protocol %i is told what to upgrade, and so is the operator",
  async (version, protocol, older) => {
    const clash = (other) =>
      `the agent runs Wakeherd ${version} (protocol ${protocol}), but ${other} runs ${VERSION} ` +
      `(protocol ${PROTOCOL_VERSION}); upgrade ${older(other)}`;
    await restartOdd(release(version, protocol));
    await expect.poll(() => odd.output).toContain(clash("the aggregator"));
    await expect.poll(() => odd.output).toContain(clash("the collector"));
    await expect
      .poll(() => fleet.api("/alerts"))
      .toContainEqual(
        expect.objectContaining({
          rule: "wakeherd.version-mismatch",
          node: "odd",
          message: `odd cannot report: ${clash("the collector")}`,
        }),
      );
  },
);

test("another release of the same protocol reports, ends the alert, and is named on both sides", async () => {
  await restartOdd(release("99.0.0"));
  await expect.poll(() => odd.output).toContain(`this agent runs Wakeherd 99.0.0, and the collector ${VERSION}`);
  await expect
    .poll(() => fleet.api("/nodes"))
    .toMatchObject([{ version: VERSION }, { version: "99.0.0", state: "up" }]);
  expect((await fleet.api("/alerts")).map(({ rule }) => rule)).not.toContain("wakeherd.version-mismatch");
  expect(JSON.stringify(await fleet.api("/events"))).toContain(
    `odd runs Wakeherd 99.0.0, and the collector ${VERSION}`,
  );
});

test("an agent of another protocol cannot join, and both logs say why", async () => {
  const agent = fleet.agent("new", { env: release("99.0.0", PROTOCOL_VERSION + 1) });
  expect(await agent.exited).toBe(1);
  expect(agent.output).toMatch(/runs Wakeherd 99\.0\.0 .* upgrade the collector/);
  await expect
    .poll(() => fleet.collector.output)
    .toContain(`join from ${agent.address}: the agent runs Wakeherd 99.0.0`);
});

test("a command of another release says so once, apart from its output", async () => {
  const args = ["node", "show", "odd", "--data", fleet.data];
  const { status, stdout, stderr } = await wakeherd(args, { env: { ...process.env, ...release("0.0.1") } });
  expect([status, stdout]).toEqual([0, expect.stringMatching(/agent +Wakeherd 99\.0\.0\ncertificate +until /)]);
  expect(stderr.match(/^This command is .*?, so/gm)).toEqual([
    `This command is Wakeherd 0.0.1, but the collector runs ${VERSION}, so`,
  ]);
});
