import type { Locator, Page } from "playwright-core";

/** Short ways to find things in the live view. The page is asked for at each use, so it need not be open yet. */
export function locatorsOn(page: () => Page) {
  const gone = (selector: string) => page().locator(selector).waitFor({ state: "detached" });
  const button = (name: string, within: Page | Locator = page()) => within.getByRole("button", { name, exact: true });
  const dialog = () => page().getByRole("dialog");
  return {
    gone,
    button,
    dialog,
    shown: (selector: string) => page().locator(selector).first().waitFor(),
    anchor: (name: string) => page().getByRole("link", { name, exact: true }),
    region: (name: string) => page().getByRole("region", { name, exact: true }),
    submit: async (name: string) => {
      await button(name, dialog()).click();
      await gone("dialog");
    },
  };
}
