import { userInfo } from "node:os";

/** Root may not run jobs, and nobody else can change account. */
export const JOB_USER = userInfo().uid === 0 ? "nobody" : userInfo().username;
