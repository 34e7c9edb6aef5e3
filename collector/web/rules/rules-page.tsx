import type { JSX } from "preact";
import { route } from "../route.ts";
import { FilePage } from "./file-page.tsx";
import { RuleList } from "./rule-list.tsx";
import "./rules.css";

export function RulesPage(): JSX.Element {
  const name = route.value.path.slice(1).join("/");
  return name ? <FilePage key={name} name={name} /> : <RuleList />;
}
