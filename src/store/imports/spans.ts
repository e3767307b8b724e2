import { type Expression, type SqlBool, sql } from "kysely";
import { countBefore } from "../../collections/sorted.ts";

/**
 * A set of visit numbers, as ranges in order that do not touch. An import's visits are numbered in a row, so a few
 * ranges name millions of them, and no visit needs a column for its import.
 */
export type Spans = [after: number, upTo: number][];

export function joinSpans(...sets: Spans[]): Spans {
  const joined: Spans = [];
  for (const [after, upTo] of sets.flat().sort((one, other) => one[0] - other[0])) {
    const last = joined.at(-1);
    if (last && after <= last[1]) last[1] = Math.max(last[1], upTo);
    else if (after < upTo) joined.push([after, upTo]);
  }
  return joined;
}

export function spansOf(seqs: number[]): Spans {
  const spans: Spans = [];
  for (const seq of Float64Array.from(seqs).sort()) {
    const last = spans.at(-1);
    if (last && seq <= last[1] + 1) last[1] = seq;
    else spans.push([seq - 1, seq]);
  }
  return spans;
}

export function without(spans: Spans, others: Spans): Spans {
  return spans.flatMap(([from, upTo]) => {
    const left: Spans = [];
    let after = from;
    for (let at = countBefore(others, (other) => other[1] <= from); (others[at]?.[0] ?? upTo) < upTo; at++) {
      left.push([after, others[at]![0]]);
      after = others[at]![1];
    }
    return [...left, [after, upTo] as Spans[number]].filter((span) => span[0] < span[1]);
  });
}

export function shared(spans: Spans, others: Spans): Spans {
  return without(spans, without(spans, others));
}

export function holds(spans: Spans, seq: number): boolean {
  return (spans[countBefore(spans, ([, upTo]) => upTo < seq)]?.[0] ?? seq) < seq;
}

/** SQLite refuses an expression that is a thousand terms deep. */
const SPANS_PER_STATEMENT = 200;

/** Conditions that between them pick the rows with these numbers. */
export function conditionsOf(spans: Spans): Expression<SqlBool>[] {
  const terms = spans.map(([after, upTo]) => sql`(seq > ${after} and seq <= ${upTo})`);
  return Array.from({ length: Math.ceil(terms.length / SPANS_PER_STATEMENT) }, (_, at) => {
    const some = terms.slice(at * SPANS_PER_STATEMENT, (at + 1) * SPANS_PER_STATEMENT);
    return sql<SqlBool>`(${sql.join(some, sql` or `)})`;
  });
}
