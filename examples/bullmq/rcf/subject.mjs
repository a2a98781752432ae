// Lets rcf's probes drive this project's BullMQ jobs, on the Redis at REDIS_URL.
import { ask, notify, serve } from './rpc.mjs'; // first, to keep the application's output off stdout
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';

// ADAPT: import your own job code here, and call it in start, enqueue and setClock.
import { startJobs } from '../src/jobs.mjs';

let queueName, jobs, now;

// A job whose handler asks rcf what to do.
function probeJob(spec) {
  async function handler(input, { jobId }) {
    const told = await ask('handle', { jobId, jobName: spec.name, input });
    if (told.outcome === 'throw') throw new Error(told.message);
  }
  return { ...spec, handler };
}

// Fails at once if there is no server, where ioredis would try for ever.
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
    return { protocol: 1, name: 'src/jobs.mjs on BullMQ', features: ['runLog', 'clock'] };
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
  },
  async enqueue({ jobName, input }) {
    return { jobId: await jobs.enqueue(jobName, input) };
  },
  async setClock(params) {
    now = new Date(params.now);
    await jobs.tick();
  },
  async settle() {
    while (await jobs.queue.getJobCountByTypes('waiting', 'prioritized', 'active', 'delayed')) await sleep(10);
  },
  async deadLetters() {
    return (await jobs.queue.getFailed()).map((job) => ({ jobId: job.id, jobName: job.name, input: job.data }));
  },
};

await serve(methods, async () => {
  await jobs?.worker.close(true);
  await jobs?.queue.obliterate({ force: true });
});
