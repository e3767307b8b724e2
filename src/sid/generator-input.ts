import { Tally } from "../collections/tally.ts";
import { HOUR_MS, hoursApart, isWeekend, localDay, localHour, weekdayOf } from "../domain/time.ts";
import type { Stop } from "../domain/view.ts";
import { type Params, tensor } from "../ranker/neural/tensors.ts";
import type { Question } from "./examples.ts";
import type { Ids } from "./id-trie.ts";
import { LEVELS, WINDOW } from "./options.ts";
import { type SemanticId, sharedLevels } from "./semantic-id.ts";

/** The window, padded to a multiple of 4 so that the kernels can use SIMD. */
export const SLOTS = Math.ceil(WINDOW / 4) * 4;
/** Columns of the encoding that come from order and ids, and then those that come from times. */
const ORDER_COLUMNS = 18;
export const COLUMNS = ORDER_COLUMNS + 26;

/** What the encoding depends on, besides the question. */
export interface Reading {
  ids: Ids;
  codebook: number;
  time: boolean;
}

const logHours = (spanMs: number) => Math.log1p((4 * Math.abs(spanMs)) / HOUR_MS) / 6;
const bell = (distance: number) => Math.exp(-0.5 * distance * distance);
const angleOf = (hour: number) => (hour * Math.PI) / 12;

/** Where each visit stands in the sequence, and how its id and its neighbours' ids relate to the latest one. */
function orderEncoder({ stops, before }: Question, codes: SemanticId[], repeats: Tally<number>) {
  const isSame = (first: number, second: number) =>
    first !== second && stops[first] !== undefined && stops[first].place === stops[second]?.place;
  const shared = (slot: number) => (codes[slot] && before > 0 ? sharedLevels(codes[slot], codes[before - 1]!) : 0);
  return (slot: number): number[] => {
    const steps = slot < before ? before - slot : slot + 1 - before;
    const [own, earlier] = [shared(slot), slot === before ? 0 : shared(slot - 1)];
    const followsLatest = isSame(slot - 1, before - 1);
    return [
      +(slot >= before),
      +(before < stops.length),
      Math.log(steps) / 2 - 1,
      +(steps === 1),
      +(steps === 2),
      Math.exp(-steps / 6),
      Math.log(stops.length / WINDOW) / 2,
      repeats.size / stops.length,
      Math.log(repeats.count(stops[slot]!.place.index)) / 2,
      +(own >= 1),
      +(own >= 2),
      +(slot === before - 1 || isSame(slot, before - 1)),
      +(earlier >= 1),
      +(earlier >= 2),
      +followsLatest,
      +(followsLatest && isSame(slot - 2, before - 2)),
      +(!followsLatest && isSame(slot - 2, before - 2)),
      +isSame(slot + 1, before - 1),
    ];
  };
}

/** Each visit's time, relative to the time asked about or, when that is not given, to the latest visit. */
function timeEncoder({ stops, before, at }: Question) {
  const latest: Stop = stops[Math.max(0, before - 1)]!;
  const now = at ?? latest;
  const [hour, day, given] = [localHour(now), localDay(now), at ? 1 : 0];
  const gap = logHours(now.atMs - latest.atMs);
  const [sine, cosine] = [Math.sin(angleOf(hour)), Math.cos(angleOf(hour))];
  return (slot: number): number[] => {
    const stop = stops[slot]!;
    const earlier = stops[slot - 1] ?? stop;
    const ageHours = Math.abs(now.atMs - stop.atMs) / HOUR_MS;
    const apart = hoursApart(stop.hour, hour);
    const [near, around] = [given * bell(apart / 0.5), given * bell(apart / 2)];
    const sameKind = +(isWeekend(stop.day) === isWeekend(day));
    const sameWeekday = +(weekdayOf(stop.day) === weekdayOf(day) && stop.day !== day);
    const ownGap = logHours(stop.atMs - earlier.atMs);
    return [
      1 - given,
      gap,
      given * Math.exp(-8 * gap),
      sine,
      cosine,
      +isWeekend(day),
      logHours(now.atMs - stop.atMs) - 1,
      Math.exp(-ageHours / 3),
      Math.exp(-ageHours / 48),
      Math.exp(-ageHours / 240),
      +(stop.day === day),
      near,
      around,
      given * Math.cos(angleOf(apart)),
      sameKind,
      sameKind * around,
      sameWeekday,
      sameWeekday * around,
      Math.sin(angleOf(stop.hour)),
      Math.cos(angleOf(stop.hour)),
      ownGap,
      given * bell((ownGap - gap) * 8),
      logHours((stops[slot + 1] ?? stop).atMs - stop.atMs),
      +(earlier !== stop && earlier.day !== stop.day) * +(latest.day !== day),
      +(earlier !== stop) * bell(hoursApart(earlier.hour, latest.hour) / 1.5),
      around * Math.exp(-ageHours / 240),
    ];
  };
}

/** Lays questions out for the generator. Slots past the end of a window are zero. */
export function encodeQuestions(questions: readonly Question[], { ids, codebook, time }: Reading): Params {
  const rows = questions.length * SLOTS;
  const tokenWidth = LEVELS * codebook;
  const encodings = new Float32Array(rows * COLUMNS);
  const tokens = new Float32Array(rows * tokenWidth);
  const sameId = new Float32Array(rows * SLOTS);
  const present = new Float32Array(rows);
  questions.forEach((question, index) => {
    const { stops } = question;
    if (stops.length === 0) return;
    const codes = stops.map((stop) => ids.of(stop));
    const repeats = Tally.of(stops, ({ place }) => place.index);
    const [orderOf, timeOf] = [orderEncoder(question, codes, repeats), timeEncoder(question)];
    stops.forEach(({ place }, slot) => {
      const row = index * SLOTS + slot;
      present[row] = 1;
      encodings.set(orderOf(slot), row * COLUMNS);
      if (time) encodings.set(timeOf(slot), row * COLUMNS + ORDER_COLUMNS);
      for (let level = 0; level < LEVELS; level++)
        tokens[row * tokenWidth + level * codebook + codes[slot]![level]!] = 1;
      const weight = 1 / Math.sqrt(repeats.count(place.index));
      for (let other = 0; other < stops.length; other++) {
        if (stops[other]!.place === place) sameId[row * SLOTS + other] = weight;
      }
    });
  });
  return {
    encodings: tensor(encodings, [rows, COLUMNS]),
    tokens: tensor(tokens, [rows, tokenWidth]),
    sameId: tensor(sameId, [questions.length, SLOTS, SLOTS]),
    present: tensor(present, [questions.length, SLOTS]),
  };
}

/** One prefix of the id that is being written, and the window that it is written from. */
export interface Draft {
  prefix: SemanticId;
  window: readonly SemanticId[];
}

/** Far enough below any real logit that its probability rounds to zero. */
export const EXCLUDED = -60;

/**
 * Lays out drafts whose prefixes are `level` long: each prefix, and for each code that could follow it, how visited
 * its places are and how often the window has it. A code that leads to no real id is excluded.
 */
export function encodeDrafts(drafts: readonly Draft[], rows: number, level: number, reading: Reading): Params {
  const { ids, codebook } = reading;
  const prefixes = new Float32Array(rows * LEVELS * codebook);
  const prior = new Float32Array(rows * codebook).fill(EXCLUDED);
  const seen = new Float32Array(rows * codebook);
  drafts.forEach(({ prefix, window }, row) => {
    prefix.forEach((code, at) => {
      prefixes[(row * LEVELS + at) * codebook + code] = 1;
    });
    for (const [code, visits] of ids.branches(prefix)) prior[row * codebook + code] = Math.log(visits);
    for (const id of window) if (sharedLevels(id, prefix) >= level) seen[row * codebook + id[level]!]!++;
  });
  return {
    [`prefixes${level}`]: tensor(prefixes, [rows, LEVELS * codebook]),
    [`prior${level}`]: tensor(prior, [rows, codebook]),
    [`seen${level}`]: tensor(seen.map(Math.log1p), [rows, codebook]),
  };
}
