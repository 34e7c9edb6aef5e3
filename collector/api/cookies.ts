import { parse, serialize } from "hono/utils/cookie";
import type { Database } from "../storage/database.ts";
import type { ViewConfig } from "./config.ts";
import { BROWSER_LIFE_MS, SESSION_LIFE_MS } from "./credentials.ts";

const LIFE_MS = { session: SESSION_LIFE_MS, browser: BROWSER_LIFE_MS };
type Kind = keyof typeof LIFE_MS;

/** Browsers share cookies between the ports of a host, so each collector names its own differently. */
export class Cookies {
  readonly #prefix: string;
  readonly #publicUrl: URL | undefined;

  constructor(database: Database, { url }: ViewConfig) {
    database.migrate("cookies", [
      `CREATE TABLE view_cookie (name TEXT NOT NULL) STRICT;
       INSERT INTO view_cookie VALUES ('wakeherd-' || lower(hex(randomblob(6))));`,
    ]);
    this.#prefix = database.get<{ name: string }>("SELECT name FROM view_cookie")!.name;
    this.#publicUrl = url ? new URL(url) : undefined;
  }

  read(header: string | null | undefined, kind: Kind): string {
    const name = `${this.#prefix}-${kind}`;
    return parse(header ?? "", name)[name] ?? "";
  }

  /** The header that sets a cookie in answer to `request` or, with no value, deletes it. */
  header(request: Request, kind: Kind, value = ""): [string, string] {
    // Behind a proxy, only the page's origin shows which address and scheme the browser uses.
    const origin = request.headers.get("origin") ?? new URL(request.url).origin;
    const cookie = serialize(`${this.#prefix}-${kind}`, value, {
      httpOnly: true,
      sameSite: "Strict",
      secure: origin.startsWith("https:"),
      // Other applications behind the same proxy are not sent it.
      path: origin === this.#publicUrl?.origin ? this.#publicUrl.pathname : "/",
      maxAge: value ? LIFE_MS[kind] / 1000 : 0,
    });
    return ["set-cookie", cookie];
  }
}
