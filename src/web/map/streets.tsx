import L from "leaflet";
import { useState } from "preact/hooks";
import { Dialog, useDialog } from "../dialogs/dialog.tsx";
import { Action } from "../parts.tsx";
import { usePage } from "../state/page.ts";
import type { Drawing } from "./layers.tsx";

const OSM = "https://www.openstreetmap.org";

const Link = ({ href, children }: { href: string; children: string }) => (
  <a href={href} target="_blank" rel="noreferrer">
    {children}
  </a>
);

/** OpenStreetMap's usage policy asks for a Referer, and for no more tiles than are looked at. */
export function drawStreets(url: string): Drawing {
  return { shapes: [L.tileLayer(url, { referrerPolicy: "origin", updateWhenIdle: true })] };
}

/**
 * The tile server, and whether this browser has chosen to use it. The choice is kept out of the address, so that no
 * link can make it for someone else. A server that was named with --tiles has been asked for already.
 */
export function useStreets() {
  const { setup } = usePage();
  const url = setup?.tiles ?? setup?.defaultTiles;
  const key = `whither-streets ${url}`;
  const [choice, setChoice] = useState<string>();
  const isOn = (choice ?? localStorage.getItem(key) ?? (setup?.tiles && "on")) === "on";
  function choose(choice: "on" | "off") {
    localStorage.setItem(key, choice);
    setChoice(choice);
  }
  return { url, isOn, choose };
}

type Streets = ReturnType<typeof useStreets>;

function StreetsDialog({ url, choose }: Streets) {
  const isOsm = !usePage().setup!.tiles;
  const host = url!.split("/")[2]!.replace("{s}.", "");
  return (
    <Dialog name="streets" title="Show streets?" submit="Load the streets" onSubmit={() => choose("on")}>
      <p>
        This browser will fetch map tiles from <b>{host}</b>
        {isOsm && ", which the OpenStreetMap Foundation runs"}. That server will see your IP address, this page's host
        name and each area that the map shows, which can give away where someone lives.
      </p>
      <p class="muted">
        No visits or names are sent. The choice holds in this browser until you hide the streets.{" "}
        {isOsm && <Link href="https://operations.osmfoundation.org/policies/tiles/">Their usage policy</Link>}
      </p>
    </Dialog>
  );
}

/** The switch, and the credit that must stand on the map while its tiles do. */
export function StreetsControl(streets: Streets) {
  const { tiles, tilesCredit } = usePage().setup!;
  const open = useDialog();
  const { isOn, choose } = streets;
  const osmCredit = (
    <>
      © <Link href={`${OSM}/copyright`}>OpenStreetMap</Link> contributors ·{" "}
      <Link href={`${OSM}/fixthemap`}>Fix the map</Link>
    </>
  );
  return (
    <>
      <Action id="streets" class="small" onClick={() => (isOn ? choose("off") : open(<StreetsDialog {...streets} />))}>
        {isOn ? "Hide streets" : "Show streets"}
      </Action>
      {isOn && <p class="leaflet-control-attribution credit">{tiles ? tilesCredit : osmCredit}</p>}
    </>
  );
}
