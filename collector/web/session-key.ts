const ITEM = `wakeherd-key ${location.pathname}`;

/** The half of the session's secret that is not in the cookie. */
export function sessionKey(): string {
  return localStorage.getItem(ITEM) ?? "";
}

export function keepSessionKey(key: string | undefined): void {
  if (key === undefined) localStorage.removeItem(ITEM);
  else localStorage.setItem(ITEM, key);
}
