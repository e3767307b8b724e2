import { cosine } from "../../memory/lesson-index.ts";
import { profilePrompt } from "../../prompts/intent-poi.ts";
import { best } from "../../src/collections/sorted.ts";
import { Tally } from "../../src/collections/tally.ts";
import type { Profile } from "../../src/domain/decisions.ts";
import { tripsUpTo } from "../../src/domain/trips.ts";
import type { QueryTime } from "../../src/ranker/evidence/query-time.ts";
import { findPeerPlaces, type Likeness, shortlistPeers, topPeers } from "../../src/ranker/peers.ts";
import { buildProfile } from "../../src/ranker/profile.ts";
import { allOf } from "../../src/runtime/all-of.ts";
import type { Turn, WithChat } from "../agent.ts";
import { NoAnswer } from "../agent-chat.ts";
import type { ProfilerOptions } from "../profiler/options.ts";
import { peerBehaviours } from "./peer-behaviours.ts";
import { profiledVisits, summarise } from "./summary.ts";

const VISITS_PER_TRIP = 5;

type ChatTurn = WithChat<Turn<unknown, ProfilerOptions>>;

/** IntentPOI eq. 2. The prompt changes only at a snapshot, so the reply cache holds one profile for each. */
function writeProfile(user: string, { scene, options, chat }: ChatTurn): Promise<string> {
  const { top, trips, refreshVisits } = options.profiler;
  const stops = profiledVisits(scene.view.visitsBy(user), refreshVisits);
  const evidence = { ...summarise(stops, top), trips: tripsUpTo(stops.at(-1), trips, VISITS_PER_TRIP) };
  return chat.ask(profilePrompt, evidence, user === scene.query.user ? {} : { about: user });
}

/** IntentPOI eq. 3 and 4, for the users nearest by eq. 6. Undefined where the keyless similarity must do. */
async function embeddedShortlist(own: Promise<string>, turn: ChatTurn): Promise<Likeness[] | undefined> {
  const { scene, options, chat } = turn;
  const { count, alpha } = options.peers;
  if (!chat.embeddingModel || count === 0 || alpha === 0) return undefined;
  const size = Math.max(count, options.profiler.shortlist);
  const shortlist = best(shortlistPeers(scene.view, scene.query.user), size, ({ geographic }) => geographic);
  const written = await Promise.all(
    shortlist.map(async (likeness) => {
      const about = likeness.footprint.upTo.user;
      try {
        return [{ likeness, about, text: await writeProfile(about, turn) }];
      } catch (error) {
        if (!(error instanceof NoAnswer)) throw error;
        return [];
      }
    }),
  );
  const others = written.flat();
  if (others.length < shortlist.length) chat.mended(`${shortlist.length - others.length} peers had no written profile`);
  const [ownVector, ...vectors] = (await chat.embed([{ text: await own }, ...others])) ?? [];
  return ownVector && others.map(({ likeness }, at) => ({ ...likeness, semantic: cosine(ownVector, vectors[at]!) }));
}

/** IntentPOI eq. 2-8, with a model. */
export async function writtenProfile(now: QueryTime, turn: ChatTurn): Promise<Profile> {
  const { view, user } = now;
  const own = writeProfile(user, turn);
  const [shortlist, summary] = await allOf([embeddedShortlist(own, turn), own]);
  const options = turn.options.peers;
  const peers = topPeers(shortlist ?? shortlistPeers(view, user), options);
  const window = { windowMin: options.windowMin, examples: turn.options.profiler.peerExamples };
  const visits = peerBehaviours(
    view,
    peers.map((peer) => peer.user),
    now,
    window,
  ).flat();
  return {
    ...buildProfile(now, { ...options, count: 0 }),
    summary,
    peers: peers.map(({ similarity }) => similarity),
    peerPlaces: peers.length > 0 ? findPeerPlaces(view, user) : [],
    peerVisits: [...Tally.of(visits, ({ place }) => place)].map(([{ id, category }, count]) => ({
      place: id,
      category,
      count,
    })),
  };
}
