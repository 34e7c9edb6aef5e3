import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { api } from "../api.ts";
import { Button } from "../parts/button.tsx";
import { Command } from "../parts/command.tsx";
import { may } from "../session.ts";

export function EmptyFleet(): JSX.Element {
  const command = useSignal("");
  const create = async (): Promise<string> =>
    (command.value = (await api<{ command: string }>("/tokens", { body: {} })).command);
  return (
    <section class="notice card">
      <h1>Add your first node</h1>
      <p>
        {command.value
          ? "Paste this on each machine. It installs the agent, and the node appears here."
          : "Run this on the collector's host, and paste the command that it prints on each machine."}
      </p>
      <Command>{command.value || "sudo wakeherd token create"}</Command>
      {!command.value && may("fleet") && (
        <p>
          <Button kind="primary" onClick={create}>
            Create a join token
          </Button>
        </p>
      )}
      <p class="muted">
        For many machines, <code>wakeherd rollout 'lab[01-30]'</code> does the same over SSH.
      </p>
    </section>
  );
}
