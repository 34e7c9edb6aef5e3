import { computed, effect, signal } from "@preact/signals";

const ITEM = "wakeherd-theme";
const darkness = matchMedia("(prefers-color-scheme: dark)");
const ofSystem = signal(darkness.matches ? "dark" : "light");
const chosen = signal(localStorage.getItem(ITEM));

export const theme = computed(() => chosen.value ?? ofSystem.value);

/** Choosing the system's theme goes back to following the system. */
export function switchTheme(): void {
  const next = theme.value === "dark" ? "light" : "dark";
  chosen.value = next === ofSystem.value ? null : next;
  if (chosen.value) localStorage.setItem(ITEM, next);
  else localStorage.removeItem(ITEM);
}

darkness.addEventListener("change", ({ matches }) => (ofSystem.value = matches ? "dark" : "light"));
effect(() => void (document.documentElement.dataset.theme = theme.value));
