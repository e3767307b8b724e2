import { PassThrough, type Readable } from "node:stream";

async function* wholeLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of chunks) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop()!;
    yield* lines;
  }
}

/**
 * The lines that a child process prints, however late they are asked for. Unlike readline, this drops the half line of
 * a process that was killed, and does not split at U+2028.
 */
export function outputLines({ stdout }: { stdout: Readable }): AsyncGenerator<string> {
  // When a child exits, Node throws away the output that nothing is reading yet.
  return wholeLines(stdout.pipe(new PassThrough({ encoding: "utf8" })));
}
