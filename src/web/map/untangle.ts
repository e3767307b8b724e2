const FLAG_SIDES = ["right", "left", "above", "below"];
/** Where a pin's head may stand, nearest and most upright first: a distance in pixels and a lean in degrees. */
const STANCES = [22, 40, 58].flatMap((reach) =>
  [0, 45, -45, 90, -90, 135, -135, 180].map((lean) => `--reach: ${reach}px; --lean: ${lean}deg`),
);
/** In order of their claim to a spot. */
const CLAIMS = [
  ".pin:not(.minor) > .head",
  ".head > .flag",
  ".halo > .flag",
  ".last > .flag",
  ".minor.own > .head",
  ".minor.rival > .head",
  ".ahead > .flag",
];

const overlaps = (a: DOMRect, b: DOMRect) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const holds = (a: DOMRect, b: DOMRect) =>
  a.left <= b.left && b.right <= a.right && a.top <= b.top && b.bottom <= a.bottom;

/**
 * Likely places are often next door to each other. Pins lean apart on their stems, and each label takes a side where
 * it covers nothing, or hides if there is none.
 */
export function untangle(map: HTMLElement): void {
  const frame = map.getBoundingClientRect();
  const fixtures = map.parentElement!.querySelectorAll(".dot.last, .leaflet-control, .legend, #streets, .credit");
  const taken = [...fixtures].map((element) => element.getBoundingClientRect());
  for (const element of CLAIMS.flatMap((selector) => [...map.querySelectorAll<HTMLElement>(selector)])) {
    const isFlag = element.matches(".flag");
    const choose = (choice: string) => {
      if (isFlag) element.dataset.side = choice;
      else element.parentElement!.style.cssText = choice;
    };
    const fits = (isFlag ? FLAG_SIDES : STANCES).some((choice) => {
      choose(choice);
      const box = element.getBoundingClientRect();
      return holds(frame, box) && !taken.some((other) => overlaps(box, other));
    });
    if (fits) taken.push(element.getBoundingClientRect());
    else choose(isFlag ? "none" : STANCES[0]!);
  }
}
