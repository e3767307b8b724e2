import { useRef } from "preact/hooks";
import type { PageSettings, TopologyBody, UserBody } from "../../server/schemas.ts";
import { get, visitsOf } from "../api.ts";
import { withOffset } from "../clock.ts";
import { type Loaded, useLoad } from "./use-load.ts";

/** What the page needs of its server before it can ask anything. */
export interface Setup extends PageSettings {
  topologies: TopologyBody[];
}

async function loadSetup(signal: AbortSignal): Promise<Setup> {
  const [settings, { topologies }] = await Promise.all([
    get<PageSettings>("page.json", {}, signal),
    get<{ topologies: TopologyBody[] }>("v1/topologies", {}, signal),
  ]);
  return { ...settings, topologies };
}

/** Tries at each revision until it has loaded, and then keeps what it has. */
export function useSetup(revision: number): Loaded<Setup> {
  const loadedAt = useRef<number>(null);
  const loaded = useLoad([loadedAt.current ?? revision], loadSetup);
  if (loaded.value) loadedAt.current ??= revision;
  return loaded;
}

export async function usersLike(search: string, signal: AbortSignal): Promise<UserBody[]> {
  return (await get<{ users: UserBody[] }>("v1/users", { search, limit: 50 }, signal)).users;
}

export async function loadCategories(signal: AbortSignal): Promise<string[]> {
  return (await get<{ categories: string[] }>("v1/categories", {}, signal)).categories;
}

/** The question for an address that names no user: the server's example, or the busiest user's last visit. */
export async function openingQuestion({ example, workspace }: Setup, signal: AbortSignal) {
  if (example) return example;
  const [busiest] = await usersLike("", signal);
  if (!busiest) {
    const word = workspace && /[^\w./:@-]/.test(workspace) ? `'${workspace.replaceAll("'", "'\\''")}'` : workspace;
    const command = `whither import FILE${word ? ` --workspace ${word}` : ""}`;
    throw new Error(`This workspace has no visits yet. Run \`${command}\`, and try again.`);
  }
  const [last] = await visitsOf(busiest.id, { limit: 1 }, signal);
  return { user: busiest.id, at: withOffset(last!) };
}
