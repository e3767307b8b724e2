export { openQueue, type Queue, type QueueOptions } from "./queue.ts";
export { startWorker, type Worker, type WorkerOptions } from "./worker.ts";
