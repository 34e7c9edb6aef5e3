export { defaultProbesConfig } from "../../shared/probes/defaults.ts";
