// Lets rcf's probes drive this project's BullMQ jobs, on the Redis at REDIS_URL.
import { ask, notify, serve } from './rpc.mjs'; // first, to keep the application's output off stdout
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';

// ADAPT: import your own job code here, and say what it is.
//
// startJobs({definitions, connection, queueName, log, clock}) starts a worker for the probe's jobs:
//   definitions  [{name, handler(input, {jobId}), retryPolicy: {maxAttempts, backoff, baseDelayMs}, timeoutMs, cron?}]
//   log(record)  takes each record of your run log. If you have none, drop 'runLog' below
//   clock()      is the Date that your scheduler must read. If it cannot, drop 'clock' below
// It returns {queue, worker, enqueue(name, input), tick()}: BullMQ's Queue and Worker, a function that
// resolves to the new job's id and, with 'clock', one that makes the scheduler check the time once.
// Drop 'cronNames' if it cannot read MON-FRI, and 'definitionChecks' if it does not check definitions.
import { startJobs } from '../src/jobs.mjs';
const name = 'src/jobs.mjs on BullMQ';
const features = ['runLog', 'clock', 'cronNames', 'definitionChecks'];

let queueName, jobs, now;
// Redis knows that a job has ended before the worker's listeners do, and they may write the run log.
const unannounced = new Set();

// A job whose handler asks rcf what to do.
function probeJob(spec) {
  async function handler(input, { jobId }) {
    const told = await ask('handle', { jobId, jobName: spec.name, input });
    if (told.outcome === 'throw') throw new Error(told.message);
  }
  return { ...spec, handler };
}

// Fails immediately if there is no server. By default, ioredis would retry forever.
async function connect() {
  const options = { maxRetriesPerRequest: null, lazyConnect: true, retryStrategy: () => null };
  const connection = new Redis(process.env.REDIS_URL ?? 'redis://127.0.0.1:6379', options);
  await connection.connect().catch(() => {
    throw new Error('cannot reach Redis; start one, or set REDIS_URL');
  });
  return connection;
}

const methods = {
  initialize({ namespace }) {
    queueName = namespace;
    return { protocol: 1, name, features };
  },
  async start(params) {
    now = new Date(params.now);
    jobs = await startJobs({
      definitions: params.jobs.map(probeJob),
      connection: await connect(),
      queueName,
      log: (record) => notify('event', record),
      clock: () => now,
    });
    // First, so that a listener of yours which throws cannot hold up settle.
    jobs.worker
      .prependListener('active', (job) => unannounced.add(job.id))
      .prependListener('completed', (job) => unannounced.delete(job.id))
      .prependListener('failed', (job) => job?.finishedOn && unannounced.delete(job.id));
  },
  async enqueue({ jobName, input }) {
    return { jobId: await jobs.enqueue(jobName, input) };
  },
  async setClock(params) {
    now = new Date(params.now);
    await jobs.tick();
  },
  async settle() {
    const unfinished = () => jobs.queue.getJobCountByTypes('waiting', 'prioritized', 'active', 'delayed');
    while ((await unfinished()) || unannounced.size) await sleep(10);
  },
  async deadLetters() {
    return (await jobs.queue.getFailed()).map((job) => ({ jobId: job.id, jobName: job.name, input: job.data }));
  },
};

await serve(methods, async () => {
  await jobs?.worker.close(true);
  await jobs?.queue.obliterate({ force: true });
});
