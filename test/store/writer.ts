// A process for durability.test.ts to kill. It prints "begin" as each job starts, and "done" with each
// acknowledged visit's user and number.
import { writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { Whither } from "../../src/workspace/whither.ts";

const [workspace, folder, job, name, rounds] = process.argv.slice(2);
const whither = await Whither.open({ workspace });
const say = (line) => writeSync(1, `${line}\n`);
const at = (round) => new Date(Date.UTC(2025, 0, 1) + round * 3_600_000).toJSON();

const JOBS = {
  async import(user) {
    const file = join(folder, `${name}.csv`);
    writeFileSync(
      file,
      `user,place,time\n${Array.from({ length: 300 }, (_, row) => `${user},p${row % 9},${at(-9000 - row)}\n`).join("")}`,
    );
    return (await whither.import([file])).imported;
  },
  async observe(user, round) {
    await whither.observe({ user, place: `p${round % 9}`, at: at(round) });
    return 1;
  },
  async fit() {
    await whither.fit({ until: "2023-01-01T00:00Z" });
    return 0;
  },
};

for (let round = 0; round < Number(rounds); round++) {
  const user = `${job}-${name}-${round}`;
  say("begin");
  say(`done ${user} ${await JOBS[job](user, round)}`);
}
await whither.close();
