export { probesConfig, type ProbesConfig } from "../../shared/probes/config.ts";
