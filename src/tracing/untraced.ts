export { traceOnRequest as untraced } from "./on-request.ts";
