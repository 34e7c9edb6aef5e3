// The entry of dist/agent.js. The agent starts this same file again for work that must stay out of its own process.
if (process.argv[2] === "side-task") {
  const { runSideTask } = await import("../agent/side-tasks.ts");
  await runSideTask(process.argv.slice(3));
} else {
  const { newProgram, runProgram } = await import("./program.ts");
  const { define } = await import("./commands/agent.ts");
  const program = newProgram();
  define(program.command("agent"));
  await runProgram(program);
}
