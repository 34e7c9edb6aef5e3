import { expect, onTestFinished, test, vi } from "vitest";
import { commandTree } from "../../cli/command-tree.ts";

test.each(["backup", "restore"])(
  "%s takes its folder from WAKEHERD_DATA, as every other command does",
  async (name) => {
    vi.stubEnv("WAKEHERD_DATA", "/srv/fleet");
    onTestFinished(() => void vi.unstubAllEnvs());
    const program = await commandTree((each) => each === name);
    // In place of its own, which would touch that folder.
    const command = program.commands.find((each) => each.name() === name).action(() => {});
    await program.parseAsync([name, "a.backup"], { from: "user" });
    expect(command.opts().data).toBe("/srv/fleet");
  },
);
