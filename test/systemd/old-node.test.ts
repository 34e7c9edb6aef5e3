import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { installPath } from "../../shared/install.ts";

test.for([
  ["prepare.js", "18.19.0"],
  ["ensure.js", "20.18.3"],
])("%s builds nothing with Node %s, and says where to get another", ([script, version]) => {
  const pretend = `data:text/javascript,Object.defineProperty(process.versions, "node", { value: "${version}" })`;
  // With no PATH, a script that went on would find no npm to build with.
  const options = { encoding: "utf8", env: { PATH: "/nonexistent" } } as const;
  expect(spawnSync(process.execPath, ["--import", pretend, installPath(`scripts/${script}`)], options)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`this is ${version}; get one from nodejs.org`),
  });
});
