export const SHORTEST_PASSWORD = 12;
export const LONGEST_PASSWORD = 256;

/** Why a new password will not do. It never quotes the password. */
export function passwordFault(password: string, user: string): string | undefined {
  if (password.length < SHORTEST_PASSWORD || password.length > LONGEST_PASSWORD) {
    return `a password must have ${SHORTEST_PASSWORD} to ${LONGEST_PASSWORD} characters; a few unrelated words do well`;
  }
  if (/\p{Cc}/u.test(password)) return "a password cannot hold a line break, a tab or another control character";
  // A space at either end is as likely an editor's as meant, and nobody would see why their login fails.
  if (password !== password.trim()) return "a password cannot begin or end with a space";
  const rest = password.toLowerCase().replaceAll(/password|wakeherd|0?123456(?:7(?:8(?:90?)?)?)?|qwerty/g, "");
  const own = user.length < 3 ? rest : rest.replaceAll(user, "");
  if (new Set(own).size < 5) return "that password is too easy to guess; a few unrelated words do well";
  return undefined;
}
