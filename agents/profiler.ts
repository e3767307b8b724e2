import { cosine } from "../memory/lesson-index.ts";
import { profilePrompt } from "../prompts/intent-poi.ts";
import { best } from "../src/collections/sorted.ts";
import { Tally } from "../src/collections/tally.ts";
import { type Present, presentOf } from "../src/ranker/evidence/present.ts";
import { peerBehaviours } from "../src/ranker/intent-poi/peer-behaviours.ts";
import { profiledVisits, summarise } from "../src/ranker/intent-poi/summary.ts";
import { type Likeness, shortlistPeers, topPeers } from "../src/ranker/peers.ts";
import { buildProfile } from "../src/ranker/profile.ts";
import { tripsUpTo } from "../src/ranker/zhmf/trips.ts";
import { type ChatTurn, defineAgent, type Turn } from "./agent.ts";
import { NoAnswer } from "./consultation.ts";
import { keeps } from "./options.ts";

const VISITS_PER_TRIP = 5;

function peerOptions({ options }: Turn) {
  return keeps(options, "peers") ? options.peers : { ...options.peers, count: 0 };
}

/** IntentPOI eq. 2. The prompt changes only at a snapshot, so the reply cache holds one profile for each. */
function writeProfile(user: string, { scene, options, chat }: ChatTurn): Promise<string> {
  const { top, trips, refreshVisits } = options.profiler;
  const stops = profiledVisits(scene.view.visitsBy(user), refreshVisits);
  const evidence = { ...summarise(stops, top), trips: tripsUpTo(stops.at(-1), trips, VISITS_PER_TRIP) };
  return chat.ask(
    profilePrompt.write(evidence, options.prompts.profile),
    user === scene.query.user ? {} : { about: user },
  );
}

/** IntentPOI eq. 3 and 4, for the users nearest by eq. 6. Undefined where the keyless similarity must do. */
async function embeddedShortlist(own: Promise<string>, turn: ChatTurn): Promise<Likeness[] | undefined> {
  const { scene, options, chat } = turn;
  const { count, alpha } = peerOptions(turn);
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

async function writtenProfile(present: Present, turn: ChatTurn) {
  const { view, user } = present;
  const own = writeProfile(user, turn);
  // Both are awaited to the end, so that the step's record does not depend on which fails first.
  const settled = await Promise.allSettled([embeddedShortlist(own, turn), own]);
  if (settled[0].status === "rejected") throw settled[0].reason;
  const options = peerOptions(turn);
  const peers = topPeers(settled[0].value ?? shortlistPeers(view, user), options);
  const window = { windowMin: options.windowMin, examples: turn.options.profiler.peerExamples };
  const visits = peerBehaviours(
    view,
    peers.map((peer) => peer.user),
    present,
    window,
  ).flat();
  return {
    ...buildProfile(present, { ...options, count: 0 }),
    summary: await own,
    peers: peers.map(({ similarity }) => similarity),
    peerVisits: [...Tally.of(visits, ({ place }) => place)].map(([{ id, category }, count]) => ({
      place: id,
      category,
      count,
    })),
  };
}

export const profiler = defineAgent({
  name: "profiler",
  description: "Sums up the user's habits and finds similar users (IntentPOI eq. 2-8).",
  writes: ["profile"],
  gather: ({ scene }) => presentOf(scene),
  local: (present, turn) => ({ profile: buildProfile(present, peerOptions(turn)) }),
  async llm(present, turn) {
    const isRead = keeps(turn.options, "profile-in-intention") || keeps(turn.options, "profile-in-ranking");
    return present.last && isRead ? { profile: await writtenProfile(present, turn) } : undefined;
  },
});
