import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import hnswlib from "hnswlib-node";
import { DEFAULT_SEED } from "../src/collections/random.ts";
import type { Lesson } from "../src/domain/lesson.ts";
import { formatInstant } from "../src/domain/time.ts";
import type { OutputKind } from "../src/output/target.ts";
import { writeOutputFolder } from "../src/output/write.ts";

/** Activity lessons stay anonymous and undated outside the workspace too. */
function documentOf({ text, level, predicted, actual, surprise, embedder, user, atMs }: Lesson) {
  const owner = level !== "activity" && { user, at: formatInstant(atMs) };
  return { pageContent: text, metadata: { level, predicted, actual, surprise, embedder, ...owner } };
}

const MEMORY_EXPORT: OutputKind = {
  name: "an export of lessons",
  opening: /^\[\["0",\{"pageContent":.*?"metadata":\{"level":"\w+","predicted":/,
};

/** Writes lessons of one vector space as the three files that @langchain/community's `HNSWLib.load` reads. */
export async function writeHnswFolder(lessons: Lesson[], folder: string, overwrite?: boolean): Promise<void> {
  const args = { space: "cosine", numDimensions: lessons[0]!.vector.length } as const;
  const index = new hnswlib.HierarchicalNSW(args.space, args.numDimensions);
  index.initIndex({ maxElements: lessons.length, randomSeed: DEFAULT_SEED });
  for (const [label, { vector }] of lessons.entries()) index.addPoint(vector, label);

  const documents = lessons.map((lesson, label) => [String(label), documentOf(lesson)]);
  const files = { "args.json": JSON.stringify(args), "docstore.json": JSON.stringify(documents), "hnswlib.index": "" };
  const write = async (draft: string) => {
    // hnswlib says nothing when it cannot write, so its file is made here first, and with the others' permissions.
    for (const [name, text] of Object.entries(files)) await writeFile(join(draft, name), text, { mode: 0o600 });
    await index.writeIndex(join(draft, "hnswlib.index"));
  };
  await writeOutputFolder(folder, write, { kind: MEMORY_EXPORT, marker: "docstore.json", overwrite });
}
