import L from "leaflet";
import { prefersStillness } from "../state/run.ts";
import type { Drawing } from "./layers.tsx";
import { untangle } from "./untangle.ts";

const CLOSE_ZOOM = 15;

const layersOf = ({ shapes = [], pins = [] }: Drawing) => [...shapes, ...pins.map(([, marker]) => marker)];

/** Leaflet's map, which keeps in view what its drawings ask for. */
export class MapView {
  readonly #map: L.Map;
  readonly #drawings = new Set<Drawing>();
  #isFramed = true;

  constructor(element: HTMLElement) {
    this.#map = L.map(element, { zoomSnap: 0.25, maxZoom: 18, attributionControl: false });
    this.#map.setView([0, 0], 2).createPane("city");
    L.control.scale({ imperial: false, position: "bottomright" }).addTo(this.#map);
    this.#map.on("moveend", () => untangle(element));
    new ResizeObserver(() => this.#map.invalidateSize() && this.#frame()).observe(element);
  }

  /** Adds a drawing, and returns the way to remove it. */
  add(drawing: Drawing): () => void {
    this.#drawings.add(drawing);
    for (const layer of layersOf(drawing)) layer.addTo(this.#map);
    if (drawing.framed) this.#frameSoon();
    return () => {
      this.#drawings.delete(drawing);
      for (const layer of layersOf(drawing)) layer.remove();
      if (drawing.framed) this.#frameSoon();
    };
  }

  /** Brings a pinned place into the middle, and names it. */
  focus(id: string): void {
    const pins = [...this.#drawings].flatMap(({ pins = [] }) => pins);
    const [, pin] = pins.findLast(([place]) => place === id) ?? [];
    if (!pin) return;
    this.#isFramed = true;
    this.#map.setView(pin.getLatLng(), Math.max(this.#map.getZoom(), CLOSE_ZOOM), { animate: !prefersStillness() });
    for (const [, other] of pins) other.closeTooltip();
    pin.openTooltip();
  }

  /** Several drawings change at once, and the view moves once for them all. */
  #frameSoon(): void {
    if (this.#isFramed) queueMicrotask(() => this.#isFramed || this.#frame());
    this.#isFramed = false;
  }

  #frame(): void {
    this.#isFramed = true;
    const points = [...this.#drawings].flatMap(({ framed = [] }) => framed);
    if (points.length === 0) return;
    const { x, y } = this.#map.getSize();
    const padding = L.point(Math.min(70, x / 5), Math.min(70, y / 5));
    this.#map.fitBounds(L.latLngBounds(points), { padding, maxZoom: 17, animate: false });
  }
}
