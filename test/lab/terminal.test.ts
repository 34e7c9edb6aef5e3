// The command line as a person meets it: in real shells, on a terminal that tmux provides.
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { BIN, LoopbackFleet, wakeherd } from "../support/daemons.ts";

const ODD_LABEL = "note=$(touch ran) a:b";
let fleet;
let sessions = 0;

const tmux = (...args) =>
  execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", join(fleet.folder, "tmux"), ...args], { encoding: "utf8" });

/** Starts a shell whose prompt is `ready>`. */
async function terminal(shell = "bash --norc", setUp = "PS1='ready> '") {
  const name = `s${sessions++}`;
  const env = [
    `PATH=${fleet.folder}/bin:${process.env.PATH}`,
    `HOME=${fleet.folder}`,
    "TERM=screen",
    "LANG=C.UTF-8",
    `WAKEHERD_DATA=${fleet.data}`,
  ];
  tmux(
    "new-session",
    "-d",
    "-s",
    name,
    "-x",
    "100",
    "-y",
    "30",
    "-c",
    fleet.folder,
    "env",
    "-i",
    ...env,
    ...shell.split(" "),
  );
  const screen = (...flags) => tmux("capture-pane", "-p", "-t", name, ...flags).trimEnd();
  const own = {
    screen,
    press: (...keys) => tmux("send-keys", "-t", name, ...keys),
    type: (text) => tmux("send-keys", "-t", name, "-l", text),
    enter: (line) => own.type(`${line}\r`),
    shows: (pattern) => expect.poll(() => screen(), { interval: 100 }).toMatch(pattern),
    modes: () => tmux("display-message", "-p", "-t", name, "#{alternate_on} #{cursor_flag} #{wrap_flag}").trim(),
    tmux: (command, ...args) => tmux(command, "-t", name, ...args),
  };
  await own.shows(/\S/);
  own.enter(`${setUp}; clear`);
  await own.shows(/^ready>$/);
  return own;
}

beforeAll(async () => {
  fleet = await LoopbackFleet.start({ rules: {} });
  const commands = {
    hello: { run: ["echo", "hello"] },
    linger: { run: ["sh", "-c", "timeout 100 sh -c 'until test -e go; do sleep 0.2; done'"] },
  };
  await fleet.join(["alpha", "beta"], { domain: "lab", config: { commands } });
  await fleet.cli("node", "label", "alpha", ODD_LABEL);
  mkdirSync(join(fleet.folder, "bin"));
  symlinkSync(BIN, join(fleet.folder, "bin/wakeherd"));
  for (const shell of ["bash", "zsh", "fish"])
    writeFileSync(join(fleet.folder, `for.${shell}`), (await wakeherd(["completion", shell])).stdout);
  // It keeps the server up between the tests.
  tmux("new-session", "-d", "cat");
});
afterAll(async () => {
  tmux("kill-server");
  await fleet.end();
});

test.each([
  ["bash --norc", "PS1='ready> '; source for.bash"],
  ["zsh -f", "PS1='ready> '; autoload compinit; compinit -u -D; source for.zsh"],
  ["fish --no-config", "function fish_prompt; echo 'ready> '; end; set fish_autosuggestion_enabled 0; source for.fish"],
])("%s completes commands, options, nodes, facts, commands of a node, labels and files", async (shell, setUp) => {
  const { type, press, shows, screen, enter } = await terminal(shell, setUp);
  for (const [typed, completed] of [
    ["shutd", "shutdown"],
    ["node proc", "node processes"],
    ["wake --no-w", "wake --no-wait"],
    ["wake alpha,b", "wake alpha,beta"],
    ["events --node=al", "events --node=alpha"],
    ["query cpu.busyP", "query cpu.busyPercent"],
    ["command beta he", "command beta hello"],
    ["simulate --config collector.j", "simulate --config collector.jsonc"],
  ]) {
    type(`wakeherd ${typed}\t`);
    await expect.poll(() => screen(), { interval: 100 }).toBe(`ready> wakeherd ${completed}`);
    press("C-u");
  }
  // The label arrives as one word, and nothing in it is run.
  type("wakeherd nodes --names --label note=\t");
  await shows(/touch/);
  enter("; ls ran");
  await shows(/\nalpha\nls: .*No such file/);
});

test("several nodes are disrupted only after a yes, with progress, and a script is asked nothing", async () => {
  const { enter, shows, screen } = await terminal();
  const asked = async () => (await fleet.api("/actions")).length;
  enter("wakeherd command --domain lab hello; echo status $?");
  await shows(/2 +alpha,beta +would run hello now\nGo ahead\? \[y\/N\]$/);
  enter("");
  await shows(/Nothing was done.\nstatus 1/);
  expect(await asked()).toBe(0);

  enter("clear; wakeherd command alpha,beta linger");
  await shows(/^COUNT.*\n.*linger.*\nGo ahead/);
  enter("y");
  await shows(/0 of 2 done; alpha: /);
  writeFileSync(join(fleet.folder, "go"), "");
  await shows(/beta +run linger +local +succeeded.*\nready>$/);
  expect(screen()).not.toContain("of 2 done");

  writeFileSync(join(fleet.folder, "script.sh"), "wakeherd command alpha,beta hello\necho status $?\n");
  enter("clear; sh script.sh");
  await shows(/beta: hello\nstatus 0/);
});

test("colour shows on a terminal, and not with NO_COLOR or in a pipe", async () => {
  const { enter, shows, screen } = await terminal();
  for (const [line, isColoured] of [
    ["wakeherd nodes", true],
    ["NO_COLOR=1 wakeherd nodes", false],
    ["wakeherd nodes | cat", false],
  ] as const) {
    enter(`clear; ${line}; echo end ${line.length}`);
    await shows(`\nend ${line.length}\n`);
    expect(screen("-e").includes("\u001B[32mup")).toBe(isColoured);
  }
});

test("top searches, follows a resize, outlasts the collector, and gives the terminal back however it ends", async () => {
  const { enter, type, press, shows, screen, modes, tmux: control } = await terminal();
  const isRestored = async () => {
    await shows(/ready>$/);
    expect(modes()).toBe("0 1 1");
  };
  // This shell would hide a terminal that is left raw, by setting it up again at its prompt.
  const top = "clear; sh -c 'wakeherd top; stty -a | grep -o -e -*icanon'";
  enter(top);
  await shows(/2 up.*\nalpha +up .*%.*\nbeta +up /s);
  expect(modes()).toBe("1 0 0");
  type("/bet\r");
  await shows(/1-1 of 1 .*search: bet\n.*\nbeta /);
  control("resize-window", "-x", "60", "-y", "12");
  await expect
    .poll(() =>
      screen()
        .split("\n")
        .findIndex((line) => line.startsWith("q quit")),
    )
    .toBe(11);

  await fleet.collector.stop();
  await shows(/^DISCONNECTED/);
  fleet.collector.start();
  await shows(/^\d\d:.*\n1-1 of 1 .*\n.*\nbeta +up +[\d.]+%/);
  press("C-z");
  await isRestored();
  enter("fg");
  await shows(/q quit/);
  type("q");
  await shows(/\nicanon\n/);
  await isRestored();

  enter("clear; sh -c 'echo $$ > pid; exec wakeherd top'");
  await shows(/\nbeta +up/);
  execFileSync("sh", ["-c", 'kill "$(cat pid)"'], { cwd: fleet.folder });
  await isRestored();

  enter("clear; wakeherd top --data nowhere");
  await shows(/no collector is running in nowhere/);
  await isRestored();
});
