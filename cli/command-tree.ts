import type { Command } from "commander";
import { takeNodesAsWords } from "./arguments.ts";
import { commands } from "./command-list.ts";
import { withExamples } from "./examples.ts";
import { newProgram } from "./program.ts";

const GROUPS = {
  "Run it:": "demo collector agent",
  "Watch the fleet:": "top doctor nodes node domains alerts events actions query facts pushed deployments",
  "Act on nodes:":
    "restart start stop reboot command wake shutdown power-cycle drain cordon uncordon cordons approve reject handover",
  "Hold back alerts and actions:": "ack silence pause resume gate",
  "Save energy:": "power classes energy timetable simulate",
  "Put it to work:": "submit jobs place run",
  "Set it up:": "install uninstall token rollout rules notify user api-token login backup restore completion",
};
const REST = "More:";

/** The program with every command listed, but only the wanted ones defined: loading them all would slow each one down. */
export async function commandTree(isWanted: (name: string) => boolean): Promise<Command> {
  const program = newProgram();
  const unplaced = new Map(Object.entries(commands));
  for (const [heading, names] of [...Object.entries(GROUPS), [REST, Object.keys(commands).join(" ")] as const]) {
    for (const name of names.split(" ")) {
      const summary = unplaced.get(name);
      if (!unplaced.delete(name)) continue;
      const command = program.command(name).description(summary!).helpGroup(heading);
      if (!isWanted(name)) continue;
      const { define } = (await import(`./commands/${name}.ts`)) as { define: (command: Command) => void };
      define(command);
      takeNodesAsWords(command);
    }
  }
  return withExamples(program.commandsGroup(REST).helpCommand(true), {
    "See it all on this machine": "wakeherd demo",
    "Each command's help has examples": "wakeherd shutdown --help",
  });
}
