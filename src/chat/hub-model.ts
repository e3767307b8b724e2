import { createWriteStream, existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, WhitherError } from "../domain/errors.ts";

/** What a sentence model consists of. Of each list the first file that exists is used. */
export const MODEL_FILES = {
  tokenizer: ["tokenizer.json"],
  config: ["tokenizer_config.json"],
  weights: ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"],
};

const REPOSITORY = /^\w[\w.-]*\/\w[\w.-]*$/;

async function* withProgress({ body, headers }: Response, name: string) {
  const size = Number(headers.get("content-length"));
  let [bytes, shown] = [0, -1];
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    const fifth = Math.floor((5 * bytes) / size);
    if (fifth > shown && size > 1e6) {
      process.stderr.write(`Downloading ${name}: ${20 * fifth}% of ${Math.round(size / 1e6)} MB\n`);
    }
    shown = fifth;
    yield chunk;
  }
}

/** Saves the first of `paths` that the repository has. */
async function download(name: string, paths: string[], folder: string): Promise<void> {
  const { HF_ENDPOINT, HF_TOKEN } = process.env;
  const hub = (HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  // Uncompressed, so that the length is the file's.
  const headers = { "accept-encoding": "identity", ...(HF_TOKEN && { authorization: `Bearer ${HF_TOKEN}` }) };
  for (const path of paths) {
    const response = await fetch(`${hub}/${name}/resolve/main/${path}`, { headers });
    if (response.ok) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      return pipeline(withProgress(response, name), createWriteStream(join(folder, path)));
    }
    await response.body?.cancel();
    if (response.status !== 404) throw new Error(`${hub} answered ${response.status}`);
  }
  throw new Error(`${hub} has no ${paths[0]} for it`);
}

/** The folder of a model, which is named by that folder or by its repository on the Hugging Face hub. */
export async function modelFolder(name: string, { mayDownload }: { mayDownload: boolean }): Promise<string> {
  if (existsSync(name)) return name;
  const remedy = "Give hf: and a folder, or a repository with ONNX weights such as Xenova/all-MiniLM-L6-v2.";
  if (!REPOSITORY.test(name)) throw new WhitherError("not-found", `There is no folder ${name}.`, remedy);
  const { HF_HOME, XDG_CACHE_HOME } = process.env;
  const folder = join(HF_HOME || XDG_CACHE_HOME || join(homedir(), ".cache"), "whither", name);
  if (existsSync(folder)) return folder;
  if (!mayDownload) {
    throw new WhitherError(
      "unavailable",
      `${name} has not been downloaded.`,
      "Run once without --offline or --dry-run.",
    );
  }
  await mkdir(dirname(folder), { recursive: true });
  const draft = await mkdtemp(`${folder}.part-`);
  try {
    for (const paths of Object.values(MODEL_FILES)) await download(name, paths, draft);
    await rename(draft, folder);
  } catch (error) {
    // Another process may have finished first.
    if (existsSync(folder)) return folder;
    throw new WhitherError("unavailable", `${name} could not be downloaded (${messageOf(error)}).`, remedy);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return folder;
}
