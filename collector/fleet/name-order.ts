/** Puts lab2 before lab10. */
export const byName = new Intl.Collator("en", { numeric: true });
