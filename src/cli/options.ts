import { existsSync, readdirSync, statSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { messageOf, WhitherError } from "../domain/errors.ts";

export interface CommonOptions {
  workspace: string;
  json?: boolean;
}

const DEFAULT_WORKSPACE = ".whither";

/**
 * Whether a command other than `import` may make this workspace. A folder that is named must exist and be empty, as a
 * mounted volume is: any other is likely to be a typing mistake.
 */
export function mayCreate(workspace: string): boolean {
  if (workspace === DEFAULT_WORKSPACE || workspace === ":memory:" || workspace.includes("://")) return true;
  return existsSync(workspace) && statSync(workspace).isDirectory() && readdirSync(workspace).length === 0;
}

/** A command with the options that every command takes. */
export function defineCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .addOption(
      new Option("--workspace <where>", "a folder, or a postgres:// URL")
        .env("WHITHER_WORKSPACE")
        .default(DEFAULT_WORKSPACE),
    )
    .option("--json", "print the result as JSON");
}

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < least) {
      throw new InvalidArgumentError(`Give a whole number of at least ${least}.`);
    }
    return Number(text);
  };
}

export function decimalNumber(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text))) throw new InvalidArgumentError("Give a number.");
  return Number(text);
}

export function parseJson(text: string, subject: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new WhitherError(
      "invalid-input",
      `${subject} is not JSON (${messageOf(cause)}).`,
      "Correct it and try again.",
      { cause },
    );
  }
}

/** For an option that may be given more than once. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
