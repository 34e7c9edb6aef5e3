import type { ComponentChildren, JSX } from "preact";

interface Tab {
  title: ComponentChildren;
  href: string;
  current: boolean;
}

/** Each tab is a link, so that each has an address. `label` names the group, and is unique on its page. */
export function Tabs({ label, tabs }: { label: string; tabs: readonly Tab[] }): JSX.Element {
  return (
    <nav class="segments" aria-label={label}>
      {tabs.map(({ title, href, current }, index) => (
        <a key={index} href={href} aria-current={current}>
          {title}
        </a>
      ))}
    </nav>
  );
}
