import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import type { Readable, Writable } from "node:stream";
import { installPath } from "../../../shared/install.ts";
import { killGroup } from "../process-group.ts";

const NOBODY = 65_534;

/** A process that runs the module host. */
export interface Sandbox {
  input: Writable;
  output: Readable;
  end(): void;
}

/** systemd starts it under an account of its own, and ends it with the connection. */
function ofSystemd(path: string, failed: (cause: string) => void): Sandbox {
  const socket = connect(path);
  socket.on("error", ({ message }) => {
    if (socket.bytesRead === 0) failed(`cannot be started (${message}); see systemctl status wakeherd-module.socket`);
  });
  return { input: socket, output: socket, end: () => socket.destroy() };
}

/** For an agent that was started by hand. The script and the host go as text, since `nobody` may not reach them. */
function ofOwn(failed: (cause: string) => void): Sandbox {
  const [script, host] = ["systemd/module/run.sh", "dist/module-host.js"].map((file) =>
    readFileSync(installPath(file), "utf8"),
  );
  const child = spawn("/bin/sh", ["-c", script!, "wakeherd-module", process.execPath, host!], {
    ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }),
    cwd: "/",
    env: { PATH: "/usr/bin:/bin" },
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  child.on("error", ({ message }) => failed(`cannot be started (${message})`));
  // Its end shows on its output, with the cause.
  child.stdin.on("error", () => {});
  return {
    input: child.stdin,
    output: child.stdout,
    end() {
      if (child.exitCode === null && child.signalCode === null) killGroup(child);
      child.stdin.destroy();
      child.stdout.destroy();
    },
  };
}

export function openSandbox(failed: (cause: string) => void): Sandbox {
  const socket = process.env.WAKEHERD_MODULES;
  return socket ? ofSystemd(socket, failed) : ofOwn(failed);
}
