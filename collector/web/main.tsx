// The shared styles come first, so that a page's own can override them.
import "./styles/page.css";
import { render, type JSX } from "preact";
import { connect } from "./connection.ts";
import { LoginPage } from "./login-page.tsx";
import { replaceUrl } from "./route.ts";
import { logIn, session } from "./session.ts";
import { Shell } from "./shell.tsx";

/** Takes a login link's secret out of the address bar and the history before anything else. */
async function followLink(): Promise<boolean> {
  const secret = /^#login=([\w-]*)/.exec(location.hash)?.[1];
  if (secret === undefined) return false;
  replaceUrl("#/");
  await logIn(secret);
  return true;
}

function App(): JSX.Element {
  return session.value === "out" ? <LoginPage /> : <Shell />;
}

render(<App />, document.body);
void followLink().then(connect);
// A link pasted into this tab does not reload it, and one opened in another tab logs this one in too.
addEventListener("hashchange", () => void followLink().then((followed) => (followed ? connect() : undefined)));
addEventListener("storage", () => void connect());
