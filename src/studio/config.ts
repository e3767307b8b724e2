import { existsSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import { WhitherError } from "../domain/errors.ts";
import { codeFile } from "../runtime/package-files.ts";
import { loadTopology } from "../workspace/load-topology.ts";

/** Studio's page is hosted, and calls the server from the browser. No other page may. */
const STUDIO_ORIGINS = ["https://smith.langchain.com", "https://eu.smith.langchain.com"];

/** The workspace that is named, else .whither if it is there. Undefined stands for the generated city. */
export function workspaceToServe(named: string | undefined): string | undefined {
  if (named === ":memory:") return undefined;
  return named || (existsSync(".whither") ? ".whither" : undefined);
}

const graphId = (name: string) => name.replaceAll("-", "_");

/** What `loadTopology` is given for each graph, by its id. A file takes the place of a built-in topology of its name. */
export async function graphsToServe(files: string[]): Promise<Map<string, string>> {
  const own = new Map<string, string>();
  for (const file of files) {
    const id = graphId((await loadTopology(file)).name);
    const choice = existsSync(file) ? resolve(file) : file;
    if (id === "feedback" || (own.get(id) ?? choice) !== choice) {
      throw new WhitherError("invalid-topology", `Two graphs would be called ${id}.`, `Change the "name" in ${file}.`);
    }
    own.set(id, choice);
  }
  return new Map([...TOPOLOGIES.map(({ name }) => [graphId(name), name] as const), ...own]);
}

/** Writes langgraph.json into the folder, with the module that it names, and returns its path. */
export function writeConfig(folder: string, graphs: Map<string, string>): string {
  const studio = codeFile("src/studio.ts");
  const lines = [
    `import { graphFactory } from ${JSON.stringify(pathToFileURL(studio))};`,
    ...[...graphs.values()].map(
      (choice, index) => `export const graph${index} = graphFactory(${JSON.stringify(choice)});`,
    ),
  ];
  writeFileSync(join(folder, "graphs.mjs"), `${lines.join("\n")}\n`);
  const exported = [...graphs.keys()].map((id, index) => [id, `./graphs.mjs:graph${index}`]);
  const config = {
    node_version: "20",
    dependencies: ["."],
    http: { cors: { allow_origins: STUDIO_ORIGINS } },
    // The dev server looks for LangGraph from the first graph's file, whose path it joins to this folder.
    graphs: { feedback: `${relative(folder, studio)}:feedback`, ...Object.fromEntries(exported) },
  };
  const path = join(folder, "langgraph.json");
  writeFileSync(path, `${JSON.stringify(config, null, 2)}\n`);
  return path;
}
