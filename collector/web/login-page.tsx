import type { JSX } from "preact";
import { Command } from "./parts/command.tsx";
import { loginFault } from "./session.ts";

export function LoginPage(): JSX.Element {
  return (
    <main class="notice card login">
      <span class="logo" />
      <h1>Log in to Wakeherd</h1>
      {loginFault.value && (
        <p class="fault" role="alert">
          {loginFault.value}
        </p>
      )}
      <p>Run this on the collector's host, and open the link that it prints.</p>
      <Command>sudo wakeherd login</Command>
      <p class="muted">
        A link works once, within an hour. If the collector has its own data folder, add <code>--data DIR</code>.
      </p>
    </main>
  );
}
