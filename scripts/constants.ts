// esbuild turns each top-level `const` and class into a `var`. V8 takes those, and declared functions, for things that
// may change, so optimised code loads and checks them at every use. As constants they are built into it, which saves a
// tenth or more of the time of queries, rules and ingest.
import { parseSync, Visitor, type Node, type Program } from "oxc-parser";

/** The names that a declaration or an assignment binds. */
function namesIn(target: Node | null): string[] {
  if (target?.type === "Identifier") return [target.name];
  if (target?.type === "ArrayPattern") return target.elements.flatMap(namesIn);
  if (target?.type === "ObjectPattern") return target.properties.flatMap(namesIn);
  if (target?.type === "Property") return namesIn(target.value);
  if (target?.type === "AssignmentPattern") return namesIn(target.left);
  return target?.type === "RestElement" ? namesIn(target.argument) : [];
}

/** In any scope. A local name that is also a top-level one only keeps that one a variable. */
function assignedIn(program: Program): Set<string> {
  const assigned = new Set<string>();
  const note = (target: Node): void => namesIn(target).forEach((name) => assigned.add(name));
  new Visitor({
    AssignmentExpression: ({ left }) => note(left),
    ForInStatement: ({ left }) => note(left),
    ForOfStatement: ({ left }) => note(left),
    UpdateExpression: ({ argument }) => note(argument),
  }).visit(program);
  return assigned;
}

/**
 * Makes constants of what a bundle never assigns to. The bundle must still have the comment with which esbuild names
 * each file. Libraries are left alone, since they may read a real `var` before its declaration.
 */
export function withConstants(code: string): string {
  const { program, errors } = parseSync("bundle.mjs", code);
  if (errors[0]) throw new Error(`cannot read a bundle: ${errors[0].message}`);
  const assigned = assignedIn(program);
  const isFixed = (target: Node): boolean => !namesIn(target).some((name) => assigned.has(name));
  const textOf = ({ start, end }: Node): string => code.slice(start, end);
  const [functions, rest]: [string[], string[]] = [[], []];
  let [isOwn, copied] = [false, 0];
  for (const statement of program.body) {
    const before = code.slice(copied, statement.start);
    // A comment that starts with @ is an annotation.
    const file = [...before.matchAll(/^\/\/ ([^@].*)$/gm)].at(-1)?.[1];
    if (file !== undefined) isOwn = !file.includes("node_modules/");
    rest.push(before);
    copied = statement.end;
    if (isOwn && statement.type === "FunctionDeclaration" && isFixed(statement.id!)) {
      // Without a name of its own, a call to itself is to the constant too.
      const { start, end, name } = statement.id!;
      functions.push(`const ${name} = ${code.slice(statement.start, start)}${code.slice(end, statement.end)};`);
    } else if (isOwn && statement.type === "VariableDeclaration" && statement.kind === "var") {
      for (const each of statement.declarations) {
        rest.push(`${each.init && isFixed(each.id) ? "const" : "var"} ${textOf(each)};`);
      }
    } else rest.push(textOf(statement));
  }
  return [...functions, ...rest, code.slice(copied)].join("");
}
