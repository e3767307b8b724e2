// `npm run test:package` compiles this against the installed package.
import { defineAgent } from "whither";
import { z } from "zod";

export const typed = defineAgent({
  name: "typed",
  description: "Sees and writes what it declares.",
  slots: { mood: z.enum(["calm", "rushed"]) },
  needs: ["ranking", "mood"],
  uses: ["intent"],
  writes: ["ranking"],
  options: z.object({ maxKmh: z.number().default(60) }),
  gather({ board, options }) {
    // @ts-expect-error A slot that it does not declare.
    board.plan;
    // @ts-expect-error A slot that it uses may be empty.
    board.intent.summary;
    return board.mood === "calm" ? options.maxKmh : board.ranking.places.length;
  },
  local: (count, { board }) => ({ ranking: { ...board.ranking, poolSize: count } }),
});

export const sly = defineAgent({
  name: "sly",
  description: "Writes what it does not declare.",
  writes: ["notes"],
  // @ts-expect-error
  local: () => ({ notes: {}, candidates: [] }),
});
