import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { messageOf, WhitherError } from "../domain/errors.ts";
import { MODEL_FILES, modelFolder } from "./hub-model.ts";

type Embed = (text: string) => Promise<number[]>;

/** Sentence models are trained on texts up to about this long, and the cost of attention grows with the square. */
const MOST_TOKENS = 256;

/** The runtime does one thing at a time. */
const queue = new PQueue({ concurrency: 1 });

/**
 * As it starts, the runtime sets a global Worker, which it does not need on one thread. The ranker's library would take
 * that for a browser's, and compile kernels that do not fit the memory it already has.
 */
async function withoutGlobalWorker<T>(start: () => Promise<T>): Promise<T> {
  if ("Worker" in globalThis) return start();
  Object.defineProperty(globalThis, "Worker", { configurable: true, get: () => undefined, set() {} });
  return start().finally(() => Reflect.deleteProperty(globalThis, "Worker"));
}

const loadRuntime = () =>
  import("onnxruntime-web").catch((cause: unknown) => {
    const remedy = "Install it with: npm install onnxruntime-web";
    throw new WhitherError("unavailable", "An hf: model needs onnxruntime-web.", remedy, { cause });
  });

async function load(folder: string, { InferenceSession, Tensor, env }: Awaited<ReturnType<typeof loadRuntime>>) {
  const read = (paths: string[]) =>
    readFile(paths.map((path) => join(folder, path)).find(existsSync) ?? join(folder, paths[0]!));
  const readJson = async (paths: string[]) => JSON.parse(new TextDecoder().decode(await read(paths)));
  const tokenizer = new Tokenizer(await readJson(MODEL_FILES.tokenizer), await readJson(MODEL_FILES.config));
  env.wasm.numThreads = 1;
  const weights = await read(MODEL_FILES.weights);
  const session = await queue.add(() => withoutGlobalWorker(() => InferenceSession.create(weights)));

  // Texts go one at a time: a quantised model scales by the whole batch, so a vector would depend on its neighbours.
  return async (text: string): Promise<number[]> => {
    const { ids } = tokenizer.encode(text);
    ids.splice(MOST_TOKENS - 1, ids.length - MOST_TOKENS);
    const inputs: Record<string, number[]> = { input_ids: ids, attention_mask: ids.map(() => 1) };
    const tensorOf = (values = ids.map(() => 0)) =>
      new Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
    const outputs = await session.run(
      Object.fromEntries(session.inputNames.map((name) => [name, tensorOf(inputs[name])])),
    );
    const { data, dims } = outputs.sentence_embedding ?? outputs[session.outputNames[0]!]!;
    // The sum of the tokens' vectors points the same way as their mean.
    const sum = new Array<number>(dims.at(-1)!).fill(0);
    for (const [index, value] of (data as Float32Array).entries()) sum[index % sum.length]! += value;
    return sum;
  };
}

async function open(name: string, mayDownload: boolean): Promise<Embed> {
  const runtime = await loadRuntime();
  const folder = await modelFolder(name, { mayDownload });
  const embed = await load(folder, runtime).catch((cause: unknown) => {
    const remedy = "It needs tokenizer.json, tokenizer_config.json and onnx/model.onnx.";
    throw new WhitherError("invalid-file", `${folder} holds no sentence model (${messageOf(cause)}).`, remedy, {
      cause,
    });
  });
  // The workspace caches a vector for each user apart, and many users write the same words.
  const recent = new LRUCache<string, Promise<number[]>>({
    max: 10_000,
    memoMethod: (text) => queue.add(() => embed(text)),
  });
  return (text) => recent.memo(text);
}

const opened = new Map<string, Promise<Embed>>();

/** A sentence model that runs in this process, loaded once. It is named by a folder or a repository on the hub. */
export function sentenceModel(name: string, { mayDownload }: { mayDownload: boolean }): Promise<Embed> {
  const model = opened.get(name) ?? open(name, mayDownload);
  opened.set(name, model);
  model.catch(() => opened.delete(name));
  return model;
}
