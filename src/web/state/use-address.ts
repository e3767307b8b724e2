import { useLayoutEffect, useState } from "preact/hooks";
import { keepToken } from "../api.ts";
import { type Address, formatAddress, parseAddress } from "./address.ts";

/** The link that `serve` prints carries the token, which must not stay in an address that may be shared. */
function takeToken(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return false;
  keepToken(token);
  history.replaceState(null, "", formatAddress(parseAddress(location.hash)));
  return true;
}

/** Moves to an address. Back returns from it, unless it replaces the present one. */
export function go(address: Address, how: "pushState" | "replaceState" = "pushState"): void {
  const fragment = formatAddress(address);
  if (fragment !== formatAddress(parseAddress(location.hash))) history[how](null, "", fragment);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The address, whether the page, Back or a pasted link set it. Each move gives a new object. */
export function useAddress(onToken: () => void): Address {
  const [address, setAddress] = useState(() => {
    takeToken();
    return parseAddress(location.hash);
  });
  useLayoutEffect(() => {
    const follow = () => {
      if (takeToken()) onToken();
      setAddress(parseAddress(location.hash));
    };
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, [onToken]);
  return address;
}
