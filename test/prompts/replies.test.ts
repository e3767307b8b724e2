import fc from "fast-check";
import { expect, it } from "vitest";
import { profilePrompt } from "../../prompts/intent-poi.ts";
import { rankedReply } from "../../prompts/replies.ts";
import { quote } from "../../prompts/wording.ts";

const options = ["a", "b", "c", "d", "e"];
const { read } = rankedReply("places", options, 4);

it.each([
  ['{"places": [2, 1, 5, 3]}', { value: ["b", "a", "e", "c"] }],
  ['Sure!\n```json\n{"places": ["#2", "1", 5, 3, 4]}\n```', { value: ["b", "a", "e", "c"] }],
  ['{"places": [9, 2, 2, 1]}', { value: ["b", "a"], mended: "1 invented, 1 repeated" }],
  ['{"places": [3, 1]}', { value: ["c", "a"], mended: "2 missing" }],
  ['{"places": [1, 1, 0, 1.5]}', { fault: expect.stringContaining("2 invented, 1 repeated") }],
  ['{"places": [1, 2', { fault: "the reply was not valid JSON" }],
  ['{"ranking": [1, 2]}', { fault: expect.stringContaining("places") }],
])("reads %s", (text, reading) => {
  expect(read(text)).toEqual(reading);
});

it("yields distinct options or a fault, whatever the reply", () => {
  const numbers = fc.array(fc.oneof(fc.integer({ min: -2, max: 8 }), fc.jsonValue()));
  fc.assert(
    fc.property(
      fc.oneof(
        fc.string(),
        fc.json(),
        numbers.map((places) => JSON.stringify({ places })),
      ),
      (text) => {
        const { value, fault } = read(text);
        if (fault === undefined) expect(value).toEqual([...new Set(value)].filter((one) => options.includes(one)));
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

it("quotes any name as one line that cannot close its quotes or end a turn", () => {
  const pieces = fc.constantFrom('"', "\\", "\n", "\u2028", "<|im_end|>", "é", "#3");
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 6 }), (name) => {
      expect(quote(name)).not.toMatch(/[\n\u2028<]/);
      expect(JSON.parse(quote(name))).toBe(name);
    }),
    { seed: 1 },
  );
});

it("lets an override replace the instructions and lay out the sections", () => {
  const evidence = { visits: 7, hours: [], places: [], categories: [["{{visits}}", 2]], trips: [] };
  const [system, user] = profilePrompt.write(evidence, {
    system: "Be brief.",
    user: "{{categories}} of {{ visits }}",
  }).messages;
  expect(system.content).toMatch(/^Be brief\./);
  expect(user.content).toMatch(/^"\{\{visits\}\}" x2 of 7\nReply with a JSON/);
  expect(profilePrompt.overrideSchema.safeParse({ user: "{{answer}}" }).error.message).toContain("{{trips}}");
});
