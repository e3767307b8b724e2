/** Like `Promise.all`, but it waits for every job, so that what is recorded does not depend on which fails first. */
export async function allOf<const Jobs extends readonly unknown[]>(jobs: Jobs) {
  await Promise.allSettled(jobs);
  for (const job of jobs) await job;
  return Promise.all(jobs);
}
