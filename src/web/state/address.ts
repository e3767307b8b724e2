const FIELDS = ["user", "at", "note", "topology", "rival", "edit", "real"] as const;

/**
 * The page's whole state. Everything on show is derived from it and the workspace. It lives in the address's fragment,
 * which can be reloaded or shared and is never sent to a server. An empty field is unset.
 *
 * - `at` is the time asked about, in ISO 8601. Empty asks about the next visit, whenever it comes.
 * - `edit` is a change to the intention, as JSON.
 * - `real` is the place of the visit that has been revealed. Opening an address never stores anything.
 */
export type Address = Record<(typeof FIELDS)[number], string>;

export function parseAddress(fragment: string): Address {
  const given = new URLSearchParams(fragment.replace(/^#/, ""));
  const address = Object.fromEntries(FIELDS.map((field) => [field, given.get(field) ?? ""])) as Address;
  // The plus of an offset that was typed by hand reads as a space.
  return { ...address, at: address.at.trim().replace(/(?<=:[\d.]+) (?=\d\d:?\d\d$)/, "+") };
}

export function formatAddress(address: Address): string {
  const given = FIELDS.filter((field) => address[field] !== "").map((field) => [field, address[field]]);
  return `#${new URLSearchParams(given)}`.replaceAll("%3A", ":");
}

/** The address after a change. An edit belongs to one question, and a verdict to one ranking, so each goes with it. */
export function changed(address: Address, change: Partial<Address>): Address {
  const differs = (field: keyof Address) => (change[field] ?? address[field]) !== address[field];
  const isNewQuestion = (["user", "at", "note", "topology"] as const).some(differs);
  return {
    ...address,
    ...(isNewQuestion && { edit: "" }),
    ...((isNewQuestion || differs("edit")) && { real: "" }),
    ...change,
  };
}
