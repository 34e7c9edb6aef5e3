import type { JSX } from "preact";
import { href } from "../route.ts";

export function NodeLink({ name }: { name: string }): JSX.Element {
  return (
    <a class="node-link" href={href(["nodes", name])} title={name}>
      {name}
    </a>
  );
}

/** A sentence about a node, with a link to it: where the sentence names it, or else in front. */
export function Sentence({ node, text }: { node: string; text: string }): JSX.Element {
  const at = [...text.matchAll(/[\w-]+(?:\.[\w-]+)*/g)].find(([word]) => word === node)?.index;
  return (
    <>
      {text.slice(0, at ?? 0)}
      <NodeLink name={node} />
      {at === undefined ? `: ${text}` : text.slice(at + node.length)}
    </>
  );
}
