import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { messageOf } from "../../../shared/refusal.ts";
import { Command } from "../parts/command.tsx";
import { call } from "../session.ts";

export function EmptyFleet(): JSX.Element {
  const token = useSignal<string | undefined>(undefined);
  const fault = useSignal("");
  const create = (): void =>
    void call<{ token: string }>("/tokens", {}).then(
      (created) => (token.value = created.token),
      (error: unknown) => (fault.value = messageOf(error)),
    );
  return (
    <section class="notice card">
      <h1>Add your first node</h1>
      <p>Start an agent on each machine with a join token. It appears here as it joins.</p>
      <Command>{`WAKEHERD_JOIN=${token.value ?? "TOKEN"} wakeherd agent --data ~/.wakeherd-agent`}</Command>
      {!token.value && (
        <p>
          <button class="primary" onClick={create}>
            Create a join token
          </button>{" "}
          <span class="fault" role="alert">
            {fault.value}
          </span>
        </p>
      )}
      <p class="muted">
        <code>wakeherd token create</code> also makes one. To install the agent as a service, run{" "}
        <code>sudo systemd/install.sh agent</code>, which asks for the token.
      </p>
    </section>
  );
}
