/**
 * Users' text as a CSV cell. A spreadsheet runs a cell that begins as a formula does, even in quotes, and an apostrophe
 * makes it text. Where the spreadsheet's own separator is a semicolon or a tab, a cell also begins after each of those.
 */
export function csvText(text: string): string {
  const inert = text.replaceAll(/(^|[;\t\r\n])(?=[ "]*[=+\-@])/g, "$1'").replace(/^(?=[\t\r\n]|\s+[=+\-@])/, "'");
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
