// whither predict --user ID --topology examples/favourite.ts [--model NAME]
import { defineAgent, definePrompt, defineTopology, listPlaces, type Place, rankedReply, rankingOf } from "whither";
import { z } from "zod";

const prompt = definePrompt({
  name: "favourite",
  instructions: "Choose the place that this person would most enjoy next.",
  sections: { places: ["Places", (places: Place[]) => listPlaces(places)] },
  reply: (places) => rankedReply("places", places, 3),
});

const inOrder = (places: Place[]) => ({
  ranking: rankingOf(places.map(({ id }, at) => ({ id, probability: 0.5 ** (at + 1), reasons: [] }))),
});

const favourite = defineAgent({
  name: "favourite",
  description: "Lets a model choose among the leaders.",
  needs: ["ranking"],
  writes: ["ranking"],
  options: z.object({ leaders: z.int().min(2).default(5) }),
  prompts: [prompt],
  gather: ({ scene, board, options }) =>
    board.ranking.places.slice(0, options.leaders).flatMap(({ id }) => scene.view.place(id) ?? []),
  local: (_, { board }) => ({ ranking: board.ranking }),
  llm: async (places, { chat }) => inOrder(await chat.ask(prompt, places)),
});

export default defineTopology({
  name: "with-favourite",
  agents: [favourite],
  steps: [{ topology: "full" }, { agent: "favourite", options: { engine: "llm", leaders: 8 } }],
});
