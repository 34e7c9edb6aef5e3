import { connect } from "node:net";
import { addAbortSignal } from "node:stream";
import { codeOf, Refusal } from "../../../shared/refusal.ts";

const MOST_CHARACTERS = 64 * 1024 * 1024;

const REMEDIES: Record<string, string> = {
  ENOENT: "; run systemd/slurm/install.sh on the collector's host",
  ECONNREFUSED: "; start wakeherd-slurm.socket",
  EACCES: "; it must belong to the collector's account",
};

/** Sends one line to systemd/slurm/gateway, which runs as SlurmUser, and gives the lines of its answer. */
export async function askGateway(socket: string, request: string, signal: AbortSignal): Promise<string[]> {
  const connection = addAbortSignal(signal, connect({ path: socket })).setEncoding("utf8");
  let answer = "";
  try {
    connection.write(`${request}\n`);
    for await (const chunk of connection as AsyncIterable<string>) {
      if ((answer += chunk).length > MOST_CHARACTERS) break;
    }
  } catch (error) {
    signal.throwIfAborted();
    const code = codeOf(error) ?? "no code";
    throw new Refusal(`no answer from ${socket} (${code})${REMEDIES[code] ?? ""}`);
  }
  if (answer.length > MOST_CHARACTERS) throw new Refusal("its answer is over the limit of 64 MiB");
  const lines = answer.trimEnd().split("\n");
  // An answer that was cut short could pass for nodes without jobs.
  if (lines.at(-1) === "done") return lines.slice(0, -1);
  throw new Refusal(
    lines.at(-1)!.slice(0, 300) || "the gateway gave no answer; see `journalctl -u 'wakeherd-slurm@*'`",
  );
}
