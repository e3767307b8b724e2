import { Document } from "@langchain/core/documents";
import { BaseRetriever } from "@langchain/core/retrievers";
import type { RecalledLesson } from "../src/domain/decisions.ts";

/** Lessons as LangChain documents: the text is the content, and the rest is metadata. */
export class LessonRetriever extends BaseRetriever<Omit<RecalledLesson, "text">> {
  lc_namespace = ["whither", "memory"];
  readonly #search: (query: string) => Promise<RecalledLesson[]>;

  constructor(search: (query: string) => Promise<RecalledLesson[]>) {
    super();
    this.#search = search;
  }

  override async _getRelevantDocuments(query: string) {
    return (await this.#search(query)).map(({ text, ...metadata }) => new Document({ pageContent: text, metadata }));
  }
}
