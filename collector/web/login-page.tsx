import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { connect } from "./connection.ts";
import { Command } from "./parts/command.tsx";
import { Fault } from "./parts/fault.tsx";
import { TextField } from "./parts/field.tsx";
import { hasUsers, logIn, loginFault, loginNote } from "./session.ts";
import "./settings/settings.css";

function PasswordForm(): JSX.Element {
  const form = useRef<HTMLFormElement>(null);
  const [name, password, isBusy] = [useSignal(""), useSignal(""), useSignal(false)];
  useLayoutEffect(() => form.current!.querySelector("input")!.focus(), []);
  const send = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (isBusy.value) return;
    isBusy.value = true;
    loginFault.value = "";
    if (await logIn({ name: name.value, password: password.value })) await connect();
    else form.current?.querySelector<HTMLInputElement>("[type=password]")!.select();
    isBusy.value = false;
  };
  return (
    <form ref={form} class="settings-form" onSubmit={(event) => void send(event)}>
      <TextField label="Name" value={name} autocomplete="username" required />
      <TextField label="Password" value={password} type="password" autocomplete="current-password" required />
      <button class="primary" aria-busy={isBusy.value}>
        Log in
      </button>
    </form>
  );
}

function LinkHelp(): JSX.Element {
  return (
    <div class="settings-form">
      <p>Run this on the collector's host, and open the link that it prints.</p>
      <Command>sudo wakeherd login</Command>
      <p class="muted">
        A link works once, within an hour. If the collector has its own data folder, add <code>--data DIR</code>.
      </p>
    </div>
  );
}

export function LoginPage(): JSX.Element {
  return (
    <main class="notice card login">
      <span class="logo" />
      <h1>Log in to Wakeherd</h1>
      {loginNote.value && <p role="status">{loginNote.value}</p>}
      {hasUsers.value && <PasswordForm />}
      <Fault text={loginFault.value} />
      {hasUsers.value ? (
        <details class="settings-help">
          <summary>Forgot your password?</summary>
          <p>An admin can set a new one under Settings. With no admin at hand, use a login link.</p>
          <LinkHelp />
        </details>
      ) : (
        <LinkHelp />
      )}
    </main>
  );
}
