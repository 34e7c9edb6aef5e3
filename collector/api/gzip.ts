/** Whether a request's Accept-Encoding names gzip, and not with the weight 0. */
export function acceptsGzip({ headers }: Request): boolean {
  return /\bgzip\b(?!;\s*q=0(?:\.0*)?\s*(?:,|$))/.test(headers.get("accept-encoding") ?? "");
}
