import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import pRetry from "p-retry";
import { freePort } from "../../src/studio/dev-server.ts";

const FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
/** Ollama learns from the template that a model takes tools, and how it writes a call. */
const CHATML = `{{ if .Tools }}<|im_start|>system
You can call these tools:
{{ range .Tools }}{{ .Function }}
{{ end }}To call one, write <tool_call>{"name": NAME, "arguments": {...}}</tool_call><|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`;

async function download(repository: string, files: string[], folder: string): Promise<void> {
  for (const file of files.filter((name) => !existsSync(join(folder, name)))) {
    const response = await fetch(`https://huggingface.co/${repository}/resolve/main/${file}`);
    if (!response.ok) throw new Error(`Hugging Face answered ${response.status} for ${repository}/${file}.`);
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, "partial"), response.body!);
    await rename(join(folder, "partial"), join(folder, file));
  }
}

/** `ollama create` reads no subfolders, so the pooling that sentence-transformers keeps in one goes in config.json. */
async function declareMeanPooling(folder: string): Promise<void> {
  const config = JSON.parse(await readFile(join(folder, "config.json"), "utf8"));
  await writeFile(join(folder, "config.json"), JSON.stringify({ ...config, pooling_mode_mean_tokens: true }));
  await writeFile(
    join(folder, "modules.json"),
    JSON.stringify([{ type: "sentence_transformers.models.Pooling", path: "." }]),
  );
}

/** Starts an Ollama of its own on loopback, with its models and home under `folder`. */
export async function startOllama(folder: string, { port = 0, threads = 1 }) {
  const host = `127.0.0.1:${await freePort(port)}`;
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    OLLAMA_HOST: host,
    OLLAMA_NO_CLOUD: "1",
    OLLAMA_KEEP_ALIVE: "-1",
    // On a CPU its flash attention is the slower kind.
    OLLAMA_FLASH_ATTENTION: "0",
  };
  await mkdir(folder, { recursive: true });
  const server = spawn("ollama", ["serve"], { env, stdio: "ignore" });
  await once(server, "spawn").catch(() => {
    throw new Error("ollama is not on the PATH. Install it (conda-forge has it), or give --base-url and --model.");
  });
  process.once("exit", () => server.kill());
  await pRetry(() => fetch(`http://${host}/api/version`), { minTimeout: 200 });

  return {
    url: `http://${host}/v1`,
    stop: () => server.kill(),
    /** Serves a Hugging Face model, which for chat must speak ChatML, and returns its name. */
    async serve(repository: string, kind: "chat" | "embedding"): Promise<string> {
      const name = basename(repository).toLowerCase();
      const source = join(folder, name);
      await download(repository, FILES, source);
      if (kind === "embedding") await declareMeanPooling(source);
      const chat = kind === "chat" ? [`TEMPLATE """${CHATML}"""`, "PARAMETER num_ctx 4096"] : [];
      await writeFile(join(source, "Modelfile"), ["FROM .", `PARAMETER num_thread ${threads}`, ...chat].join("\n"));
      const quantise = kind === "chat" ? ["--quantize", "q8_0"] : [];
      await promisify(execFile)("ollama", ["create", name, ...quantise], { env, cwd: source });
      return name;
    },
  };
}
