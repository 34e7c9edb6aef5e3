import { useSignal, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import { ROLES, type Role } from "../../api/roles.ts";
import type { UserJson } from "../../api/user-routes.ts";
import { api } from "../api.ts";
import { Dialog } from "../parts/dialog.tsx";
import { TextField } from "../parts/field.tsx";
import { useNewPassword } from "./new-password.tsx";

const ROLE_HINTS: Record<Role, string> = {
  viewer: "Sees the whole fleet, and changes nothing.",
  operator: "Also restarts, reboots, wakes and shuts down, approves, silences and edits timetables.",
  admin: "Also edits rules, adds and removes nodes, and manages users.",
};

interface Props {
  close: () => void;
  /** Is told what was done, as a sentence. */
  done: (deed: string) => Promise<void>;
}

export const userRoute = ({ name }: UserJson): string => `/users/${encodeURIComponent(name)}`;

function RoleChoice({ role }: { role: Signal<Role> }): JSX.Element {
  return (
    <fieldset class="settings-choices">
      <legend>Role</legend>
      {ROLES.map((each) => (
        <label key={each} class="check">
          <input type="radio" name="role" checked={role.value === each} onChange={() => (role.value = each)} />
          <span>
            {each} <small>{ROLE_HINTS[each]}</small>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

export function AddUser({ isFirst, close, done }: Props & { isFirst: boolean }): JSX.Element {
  const name = useSignal("");
  const role = useSignal<Role>(isFirst ? "admin" : "viewer");
  const [fields, password] = useNewPassword();
  const save = async (): Promise<void> => {
    const user = await api<UserJson>("/users", { body: { name: name.value, role: role.value, password: password() } });
    await done(`${user.name} can now log in, as ${user.role}.`);
  };
  return (
    <Dialog title={isFirst ? "Add the first admin" : "Add a user"} submit="Add" onSubmit={save} onClose={close}>
      <TextField label="Name" value={name} autocomplete="off" maxLength={64} required />
      {fields}
      {!isFirst && <RoleChoice role={role} />}
    </Dialog>
  );
}

export function ChangeRole({ user, close, done }: Props & { user: UserJson }): JSX.Element {
  const role = useSignal(user.role);
  const save = async (): Promise<void> => {
    await api(`${userRoute(user)}/role`, { method: "PUT", body: { role: role.value } });
    await done(`${user.name} is now ${role.value}.`);
  };
  return (
    <Dialog
      title={`Change the role of ${user.name}`}
      submit="Change role"
      disabled={role.value === user.role}
      onSubmit={save}
      onClose={close}
    >
      <RoleChoice role={role} />
      <p class="muted">This logs them out, and their API tokens lose any scope that the new role lacks.</p>
    </Dialog>
  );
}

export function SetPassword({ user, close, done }: Props & { user: UserJson }): JSX.Element {
  const [fields, password] = useNewPassword();
  const save = async (): Promise<void> => {
    await api(`${userRoute(user)}/password`, { method: "PUT", body: { password: password() } });
    await done(`${user.name} has a new password.`);
  };
  return (
    <Dialog title={`Set the password of ${user.name}`} submit="Set password" onSubmit={save} onClose={close}>
      {fields}
      <p class="muted">
        This logs them out.
        {user.apiTokens > 0 && " Their API tokens go on working; revoke those too if the account was misused."}
      </p>
    </Dialog>
  );
}
