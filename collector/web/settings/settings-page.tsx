import type { ComponentType, JSX } from "preact";
import type { Scope } from "../../api/roles.ts";
import { Tabs } from "../parts/tabs.tsx";
import { href, route } from "../route.ts";
import { may, me } from "../session.ts";
import { Account } from "./account.tsx";
import { ApiTokens } from "./api-tokens.tsx";
import { JoinTokens } from "./join-tokens.tsx";
import { Notifications } from "./notifications.tsx";
import { Users } from "./users.tsx";
import "./settings.css";

const sections: { path: string; title: string; scope: Scope; Section: ComponentType }[] = [
  { path: "users", title: "Users", scope: "access", Section: Users },
  { path: "account", title: "Account", scope: "read", Section: Account },
  { path: "api-tokens", title: "API tokens", scope: "account", Section: ApiTokens },
  { path: "join-tokens", title: "Join tokens", scope: "fleet", Section: JoinTokens },
  { path: "notifications", title: "Notifications", scope: "read", Section: Notifications },
];

export function SettingsPage(): JSX.Element | null {
  if (!me.value) return null;
  const allowed = sections.filter(({ scope }) => may(scope));
  const asked = route.value.path[1] ?? allowed[0]?.path;
  const shown = allowed.find(({ path }) => path === asked);
  const tabs = allowed.map(({ path, title }) => ({ title, href: href(["settings", path]), current: path === asked }));
  const exists = sections.some(({ path }) => path === asked);
  return (
    <>
      <div class="heading">
        <h1>Settings</h1>
        <Tabs label="Settings" tabs={tabs} />
      </div>
      {shown ? (
        <shown.Section />
      ) : (
        <p class="muted">
          {exists ? "Your role does not reach this part of the settings." : "The settings have no such part."}
        </p>
      )}
    </>
  );
}
