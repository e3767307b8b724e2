import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

export const POSTGRES_PASSWORD = "throwaway-secret";
const DEBIAN_FOLDER = "/usr/lib/postgresql";

export interface Postgres {
  /** The server's data folder. */
  folder: string;
  /** The URL of a new, empty database. */
  freshUrl(): Promise<string>;
  /** "immediate" is a crash: the server must recover when it starts again. */
  stop(mode?: "fast" | "immediate"): Promise<void>;
  /** On the same port. */
  start(): Promise<void>;
  restart(): Promise<void>;
  /** Stops the server and deletes its data. */
  close(): Promise<void>;
}

/** Debian keeps the server's programs off the PATH. */
function program(name: string): string {
  const versions = existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER).sort((a, b) => Number(b) - Number(a)) : [];
  return versions.map((version) => join(DEBIAN_FOLDER, version, "bin", name)).find(existsSync) ?? name;
}

async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/**
 * Starts a throwaway PostgreSQL on loopback. `durable` keeps the server's syncs to disk, for benchmarks.
 *
 * @example
 * const postgres = await startPostgres();
 * afterAll(() => postgres.close());
 * const store = await openStore(await postgres.freshUrl());
 */
export async function startPostgres({ durable = false } = {}): Promise<Postgres> {
  const root = mkdtempSync(join(tmpdir(), "whither-postgres-"));
  const folder = join(root, "data");
  // PostgreSQL refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  const owner = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (owner) chownSync(root, owner.uid, owner.gid);
  const options = { ...owner, cwd: root };
  const run = async (name: string, ...args: string[]) => {
    await promisify(execFile)(program(name), ["-D", folder, ...args], options);
  };
  writeFileSync(join(root, "password"), POSTGRES_PASSWORD, { mode: 0o644 });
  await run("initdb", "-U", "whither", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N");

  const port = await freePort();
  const settings = `-h 127.0.0.1 -p ${port} -c unix_socket_directories= -c fsync=${durable}`;
  const isRunning = () => existsSync(join(folder, "postmaster.pid"));
  const start = () => run("pg_ctl", "start", "-w", "-l", join(root, "log"), "-o", settings);
  const stop = (mode = "fast") => run("pg_ctl", "stop", "-w", "-m", mode);
  // The server is a daemon, and would outlive a process that ends without closing it.
  function remove() {
    process.off("exit", remove);
    if (isRunning()) execFileSync(program("pg_ctl"), ["-D", folder, "stop", "-w", "-m", "immediate"], options);
    rmSync(root, { recursive: true, force: true });
  }
  process.on("exit", remove);
  await start();

  const urlOf = (database: string) => `postgres://whither:${POSTGRES_PASSWORD}@127.0.0.1:${port}/${database}`;
  let databases = 0;
  return {
    folder,
    async freshUrl() {
      const name = `workspace_${++databases}`;
      const client = new pg.Client(urlOf("postgres"));
      await client.connect();
      await client.query(`create database ${name}`).finally(() => client.end());
      return urlOf(name);
    },
    stop,
    start,
    restart: () => stop().then(start),
    close: async () => remove(),
  };
}
