import type { JSX } from "preact";
import type { UserJson } from "../../api/user-routes.ts";
import { api } from "../api.ts";
import { useAsked } from "../asked.ts";
import { Button } from "../parts/button.tsx";
import { confirm, openDialog } from "../parts/confirm.tsx";
import { toast } from "../parts/toast.tsx";
import { hasUsers, me } from "../session.ts";
import { ListCard, TimeOrNever } from "./list-card.tsx";
import { leaveWith } from "./new-password.tsx";
import { AddUser, ChangeRole, SetPassword, userRoute } from "./user-dialogs.tsx";

function Controls({ user, changed }: { user: UserJson; changed: (deed: string) => Promise<void> }): JSX.Element {
  const { name } = user;
  // Each of these ends the user's sessions.
  const done = name === me.value?.actor ? leaveWith : changed;
  const logOut = async (): Promise<void> => {
    await api(`${userRoute(user)}/sessions`, { method: "DELETE" });
    await done(`${name} is logged out everywhere.`);
  };
  const remove = async (): Promise<void> => {
    await api(userRoute(user), { method: "DELETE" });
    await done(`${name} is removed.`);
  };
  const removal = {
    title: `Remove ${name}?`,
    body: "Their sessions and API tokens end at once. The record of what they did stays.",
  };
  return (
    <>
      <Button
        small
        label={`Role of ${name}`}
        onClick={() => openDialog((close) => <ChangeRole {...{ user, close, done }} />)}
      >
        Role
      </Button>
      <Button
        small
        label={`Password of ${name}`}
        onClick={() => openDialog((close) => <SetPassword {...{ user, close, done }} />)}
      >
        Password
      </Button>
      <Button
        small
        label={`Log out ${name}`}
        disabled={user.sessions === 0}
        onClick={() => confirm({ title: `Log ${name} out everywhere?`, submit: "Log out" }, logOut)}
      >
        Log out
      </Button>
      <Button
        small
        label={`Remove ${name}`}
        onClick={() => confirm({ ...removal, submit: "Remove", danger: true }, remove)}
      >
        Remove
      </Button>
    </>
  );
}

export function Users(): JSX.Element {
  const [users, askNow, fault] = useAsked<UserJson[]>("/users", true, 10_000);
  const isFirst = users.value?.length === 0;
  const changed = async (deed: string): Promise<void> => {
    toast(deed);
    await askNow();
    hasUsers.value = users.value?.length !== 0;
  };
  const adder = users.value && (
    <Button kind="primary" onClick={() => openDialog((close) => <AddUser {...{ isFirst, close }} done={changed} />)}>
      {isFirst ? "Add the first admin" : "Add a user"}
    </Button>
  );
  return (
    <ListCard
      title="Users"
      note="Viewers look, operators act on nodes, and admins also decide on rules, nodes and users."
      aside={adder}
      rows={users.value}
      fault={fault}
      keyOf={({ name }) => name}
      whenEmpty="There are no users yet, so the only way in is a link from the collector's host. Add yourself as the first admin."
      columns={[
        { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
        { title: "Role", cell: ({ role }) => <span class="pill">{role}</span> },
        { title: "Last login", cell: ({ lastLogin }) => <TimeOrNever at={lastLogin} /> },
        { title: "Sessions", kind: "number", cell: ({ sessions }) => sessions },
        { title: "API tokens", kind: "number", cell: ({ apiTokens }) => apiTokens },
        { title: "Changes", kind: "buttons", cell: (user) => <Controls user={user} changed={changed} /> },
      ]}
    />
  );
}
