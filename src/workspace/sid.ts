import { settledSteps } from "../../graphs/outline.ts";
import type { Topology } from "../../graphs/topology.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Fitted, Progress } from "../domain/fitted.ts";
import type { Query } from "../domain/query.ts";
import type { Scene, Scenes } from "../domain/scene.ts";
import { oneSpelling } from "../domain/spelling.ts";
import { formatInstant } from "../domain/time.ts";
import { detailsOf, type View } from "../domain/view.ts";
import type { PlaceDetails } from "../domain/visit.ts";
import { History } from "../history/history.ts";
import { visitOf } from "../history/stops.ts";
import type { Entry } from "../sid/id-trie.ts";
import { LEVELS, SID_SELECTOR, type SidOptions, type SidOptionsInput } from "../sid/options.ts";
import { formatId, parseId } from "../sid/semantic-id.ts";
import { notTrained, type SidModel, type StoredSid, sidModelOf } from "../sid/sid-model.ts";
import { trainSid } from "../sid/train-sid.ts";
import type { Whither } from "./whither.ts";

export type SidReport = StoredSid["report"] & {
  /** The last visit that training read. Only later queries use the ids. */
  reach: string;
  generator: boolean;
};

export type SidTraining = SidOptionsInput & { until?: string; progress?: Progress };

export interface SidRow extends PlaceDetails {
  place: string;
  id: string;
  /** The place came after training, and got its id from the encoder. */
  later: boolean;
}

function reportOf({ reachMs, data }: Fitted): SidReport {
  const { report, generator } = data as StoredSid;
  return { ...report, reach: formatInstant(reachMs), generator: generator !== null };
}

/**
 * Trains semantic ids and their generator on the visits before `until`, and replaces the workspace's in one write.
 *
 * @example
 * await trainSemanticIds(whither, { until: "2012-11-23", codebook: 32 });
 * await whither.predict({ user: "349" }, { topology: "gnpr-sid" });
 */
export async function trainSemanticIds(
  whither: Whither,
  { until, progress, ...options }: SidTraining = {},
): Promise<SidReport> {
  const untilMs = until === undefined ? Infinity : await whither.instantOf(until);
  const { epoch } = await whither.store.revision();
  const visits = (await whither.scenes.current()).history.before(untilMs).visits().last(Infinity);
  // Training yields between steps, so it reads a copy, which visits that arrive meanwhile cannot change.
  const fitted = await trainSid(new History().add(visits.map(visitOf)).before(Infinity), options, progress);
  if ((await whither.store.revision()).epoch !== epoch) {
    throw new WhitherError("workspace", "Visits were removed while the ids were trained on them.", "Train again.");
  }
  await whither.store.saveFitted([{ ...fitted, users: [...new Set(visits.map(({ user }) => user))] }]);
  return reportOf(fitted);
}

/** The workspace's model, and all its visits. */
export async function openSid(whither: Whither): Promise<{ model: SidModel; view: View }> {
  const { fitted, history } = await whither.scenes.current();
  const model = sidModelOf({ fitted: (kind) => fitted.find((record) => record.kind === kind) });
  if (typeof model !== "object") throw notTrained();
  return { model, view: history.before(Infinity) };
}

/**
 * The ids of one place, of the places under a prefix, or of all, in the order of the ids.
 *
 * @example
 * await findSemanticIds(whither, { prefix: "<a_15><b_2>" });
 */
export async function findSemanticIds(whither: Whither, wanted: { place?: string; prefix?: string } = {}) {
  const { model, view } = await openSid(whither);
  const ids = model.table.asOf(view);
  const prefix = parseId(wanted.prefix ?? "");
  if (wanted.prefix !== undefined && prefix.length === 0) {
    throw new WhitherError("invalid-input", `"${wanted.prefix}" is not the start of an id.`, 'Write it as "a_15 b_2".');
  }
  const only = wanted.place && oneSpelling(wanted.place);
  if (only !== undefined && !view.place(only)) {
    throw new WhitherError("not-found", `No visit has the place "${wanted.place}".`, "Give its id as it was imported.");
  }
  const isWanted = ({ place, id }: Entry) =>
    (only ?? place.id) === place.id && prefix.every((code, level) => id[level] === code);
  const trained = new Set(model.stored.ids.places.map(([place]) => place));
  const rows = ids
    .under(prefix.slice(0, LEVELS))
    .filter(isWanted)
    .sort((first, second) => first.id.reduce((order, code, level) => order || code - (second.id[level] ?? -1), 0))
    .map(({ place, id }) => ({
      place: place.id,
      id: formatId(id),
      ...detailsOf(place),
      later: !trained.has(place.id),
    }));
  return rows satisfies SidRow[];
}

/** The options to train a topology's ids with, or undefined if it uses none. */
export function sidOptionsFor(topology: Topology): SidOptions | undefined {
  const steps = settledSteps(topology).map(({ agent, settings }) => ({
    agent,
    ...(settings.options as Partial<Topology>),
  }));
  const generating = steps.find(({ agent }) => agent.name === SID_SELECTOR)?.sid;
  const using = generating ?? [topology, ...steps].find(({ sid }) => sid?.neighbours)?.sid;
  return using && { ...using.train, generator: using === generating && using.train.generator };
}

/** A workspace's scenes, which train the ids when an agent first asks for them. */
export function trainingOnDemand(whither: Whither): Scenes {
  const { scenes } = whither;
  let training: Promise<unknown> | undefined;
  const open = (query: Query): Scene => ({
    ...scenes.open(query),
    async fitOnDemand() {
      training ??= trainSemanticIds(whither).finally(() => {
        training = undefined;
      });
      await training;
      await scenes.current();
      return scenes.open(query);
    },
  });
  return { resolve: (input) => scenes.resolve(input), open };
}
