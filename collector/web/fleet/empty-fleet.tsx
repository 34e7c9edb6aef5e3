import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { api } from "../api.ts";
import { Button } from "../parts/button.tsx";
import { Command } from "../parts/command.tsx";
import { may } from "../session.ts";

export function EmptyFleet(): JSX.Element {
  const token = useSignal<string | undefined>(undefined);
  const create = async (): Promise<string> =>
    (token.value = (await api<{ token: string }>("/tokens", { body: {} })).token);
  return (
    <section class="notice card">
      <h1>Add your first node</h1>
      <p>Start an agent on each machine with a join token. It appears here as it joins.</p>
      <Command>{`WAKEHERD_JOIN=${token.value ?? "TOKEN"} wakeherd agent --data ~/.wakeherd-agent`}</Command>
      {!token.value && may("fleet") && (
        <p>
          <Button kind="primary" onClick={create}>
            Create a join token
          </Button>
        </p>
      )}
      <p class="muted">
        <code>wakeherd token create</code> makes a token on the collector's host. To install the agent as a service, run{" "}
        <code>sudo systemd/install.sh agent</code>, which asks for the token.
      </p>
    </section>
  );
}
