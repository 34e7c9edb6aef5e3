const WORD = /(?:'[^']*'?|"(?:\\.|[^"\\])*"?|\\.?|[^\s'"\\])+/gs;
const PIECE = /'([^']*)'?|"((?:\\.|[^"\\])*)"?|\\(.?)|([^'"\\]+)/gs;

const expanded = (text: string): string =>
  text.replaceAll(/\$\{?(\w+)\}?/g, (_, name: string) => process.env[name] ?? "");

/** The words of a shell line without their quotes, with `~` and exported variables filled in. An open quote runs to the end. */
export function shellWords(line: string): string[] {
  return [...line.matchAll(WORD)].map(([word]) =>
    word
      .replace(/^~(?=\/|$)/, "${HOME}")
      .replaceAll(
        PIECE,
        (_, single?: string, double?: string, escaped?: string, bare?: string) =>
          single ?? escaped ?? expanded(bare ?? double!),
      ),
  );
}
