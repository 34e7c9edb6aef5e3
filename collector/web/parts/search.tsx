import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { hrefWith, param, replaceUrl } from "../route.ts";

/** The page's search, which lives in the address. The key `/` leads to it from anywhere. */
export function Search({ label, placeholder }: { label: string; placeholder: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isTaken = (event.target as Element).closest("input:not([type=checkbox]), textarea, select, dialog");
      if (event.key !== "/" || event.ctrlKey || event.metaKey || isTaken) return;
      event.preventDefault();
      input.current!.focus();
      input.current!.select();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <input
      ref={input}
      class="search"
      type="search"
      aria-label={label}
      aria-keyshortcuts="/"
      placeholder={placeholder}
      maxLength={256}
      spellcheck={false}
      autocapitalize="off"
      value={param("search") ?? ""}
      onInput={({ currentTarget }) => replaceUrl(hrefWith({ search: currentTarget.value }))}
    />
  );
}

/** A filter that a link has set, and the way to drop it. */
export function FilterChip({ name, text }: { name: string; text?: string }): JSX.Element | null {
  const value = param(name);
  if (!value) return null;
  return (
    <a class="chip" aria-current href={hrefWith({ [name]: "" })} title="Drop this filter">
      {text ?? `${name} ${value}`} ✕
    </a>
  );
}
