import { createHash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import { hostname } from "node:os";
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { formatCount } from "../domain/wording.ts";
import type { Env } from "./env.ts";
import { Refusal } from "./errors.ts";
import { MAX_BODY_BYTES, type ServerSettings } from "./settings.ts";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

const unbracketed = (host: string) => host.replace(/^\[(.*)\]$/, "$1");

export function isLoopback(host: string): boolean {
  const family = isIP(unbracketed(host));
  return family === 0 ? host === "localhost" : LOOPBACK.check(unbracketed(host), family === 4 ? "ipv4" : "ipv6");
}

/**
 * Whether a Host header names this server. Another site's name can be pointed at this machine, which would let its
 * pages read the answers. A bare address cannot, so a server that is open to the network accepts any.
 */
export function isOwnHost(header: string, { host, allowHost }: Pick<ServerSettings, "host" | "allowHost">): boolean {
  const name = header.toLowerCase().replace(/:\d+$/, "");
  if (isLoopback(name) || allowHost.includes(name)) return true;
  return (
    !isLoopback(host) && (isIP(unbracketed(name)) > 0 || [host, hostname()].some((own) => own.toLowerCase() === name))
  );
}

/** Turns away other sites' pages, which a browser would otherwise let reach a server on loopback. */
export function ownSiteOnly(settings: ServerSettings): MiddlewareHandler<Env> {
  return (c, next) => {
    const { host = "", origin } = c.env.incoming.headers;
    if (!isOwnHost(host, settings)) {
      const remedy = "If that name is yours, start the server with --allow-host.";
      throw new Refusal("forbidden", "The Host header does not name this server.", remedy, ["Host"]);
    }
    if (origin !== undefined && ![`http://${host}`, `https://${host}`, ...settings.allowOrigin].includes(origin)) {
      const remedy = "If that site is yours, start the server with --allow-origin.";
      throw new Refusal("forbidden", "The request comes from another site.", remedy, ["Origin"]);
    }
    return next();
  };
}

export function bearerOnly(token: string): MiddlewareHandler<Env> {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  const expected = digest(token);
  return (c, next) => {
    const [, given = ""] = /^Bearer +(\S+)$/i.exec(c.env.incoming.headers.authorization ?? "") ?? [];
    if (timingSafeEqual(digest(given), expected)) return next();
    const remedy = 'Send it as "Authorization: Bearer TOKEN".';
    throw new Refusal("unauthorised", "The server's token is missing or wrong.", remedy, ["Authorization"]);
  };
}

/** A request holds its place until its response closes, so an event stream counts for as long as it lasts. */
export function inFlightLimit(most: number): MiddlewareHandler<Env> {
  let inFlight = 0;
  return (c, next) => {
    if (inFlight >= most) {
      const cause = `The server is at its limit of ${formatCount(most)} requests in flight.`;
      throw new Refusal("busy", cause, "Try again shortly, or raise --max-in-flight.");
    }
    inFlight++;
    c.env.outgoing.once("close", () => inFlight--);
    return next();
  };
}

export function smallBodiesOnly(): MiddlewareHandler<Env> {
  const refuse = (): never => {
    const cause = `The body is over the limit of ${formatCount(MAX_BODY_BYTES)} bytes.`;
    throw new Refusal("limit-exceeded", cause, "Send less at a time; `whither import` loads whole files.", ["body"]);
  };
  const counted = bodyLimit({ maxSize: MAX_BODY_BYTES, onError: refuse });
  return (c, next) => {
    // Hono's limit builds a web Request to count with, which only a body of undeclared length needs.
    const { "content-length": length = 0, "transfer-encoding": encoding } = c.env.incoming.headers;
    if (encoding !== undefined) return counted(c, next);
    return Number(length) > MAX_BODY_BYTES ? refuse() : next();
  };
}
