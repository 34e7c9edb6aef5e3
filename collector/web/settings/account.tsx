import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { SCOPES } from "../../api/roles.ts";
import { api } from "../api.ts";
import { Button } from "../parts/button.tsx";
import { Card } from "../parts/card.tsx";
import { openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { TextField } from "../parts/field.tsx";
import { Table } from "../parts/table.tsx";
import { may, me } from "../session.ts";
import { leaveWith, useNewPassword } from "./new-password.tsx";

function PasswordDialog({ name, close }: { name: string; close: () => void }): JSX.Element {
  const current = useSignal("");
  const [fields, password] = useNewPassword();
  const save = async (): Promise<void> => {
    await api("/password", { method: "PUT", body: { current: current.value, password: password() } });
    await leaveWith("Your password is changed. Log in with the new one.");
  };
  return (
    <Dialog title="Change your password" submit="Change password" onSubmit={save} onClose={close}>
      <p>This logs you out everywhere. Your API tokens go on working.</p>
      {/* It tells a password manager which entry to update. */}
      <input hidden autocomplete="username" value={name} />
      <TextField label="Current password" value={current} type="password" autocomplete="current-password" required />
      {fields}
    </Dialog>
  );
}

export function Account(): JSX.Element {
  const { actor, user, role, scopes } = me.value!;
  const changer = user && may("account") && (
    <Button onClick={() => openDialog((close) => <PasswordDialog name={user} close={close} />)}>Change password</Button>
  );
  return (
    <Card title="Account" aside={changer}>
      <p class="settings-note">
        You are <strong>{actor}</strong>, {actor === user ? `with the role ${role}` : "by way of a login link"}. What
        you change is recorded under that name.
      </p>
      <Table
        label="Your scopes"
        rows={scopes}
        keyOf={(scope) => scope}
        whenEmpty="You have no scopes."
        columns={[
          { title: "Scope", cell: (scope) => <span class="pill">{scope}</span> },
          { title: "Lets you", cell: (scope) => SCOPES[scope].allows },
        ]}
      />
    </Card>
  );
}
