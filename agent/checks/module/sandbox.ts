import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import type { Readable, Writable } from "node:stream";
import { helper } from "../../../shared/helpers.ts";
import { installPath } from "../../../shared/install.ts";
import { killGroup } from "../../../shared/process-group.ts";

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

/** For an agent that was started by hand. `nobody` may not reach the package or Node, so they go as text and open. */
function ofOwn(failed: (cause: string) => void): Sandbox {
  const [script, host] = ["systemd/module/run.sh", "dist/module-host.js"].map((file) =>
    readFileSync(installPath(file), "utf8"),
  );
  const node = openSync(process.execPath, "r");
  const nodePath = process.platform === "linux" ? "/proc/self/fd/3" : process.execPath;
  const child = spawn("/bin/sh", ["-c", script!, "wakeherd-module", nodePath, host!], {
    ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }),
    cwd: "/",
    env: { PATH: "/usr/bin:/bin" },
    detached: true,
    stdio: ["pipe", "pipe", "ignore", node],
  }) as ChildProcessWithoutNullStreams;
  helper(child);
  closeSync(node);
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
