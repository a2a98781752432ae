// Lets rcf's probes drive this project's Worker in local workerd. It needs no account and no network.
// The part that runs inside workerd, and calls your code, is subject-worker.mjs.
import { ask, notify, serve } from './rpc.mjs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Miniflare, Response } from 'miniflare';

// ADAPT: name your code. Drop 'runLog' if it has no run log, 'trigger' if it has no schedule, and
// 'ceilings' if it does not check Cloudflare's limits.
const name = 'src/jobs.mjs in workerd';
const features = ['runLog', 'trigger', 'ceilings'];

let worker;
let inQueue = 0;
const deadLetters = [];

const fromWorker = {
  handle: (params) => ask('handle', params),
  event: (record) => notify('event', record),
  sent: (count) => (inQueue += count),
  acknowledged: () => inQueue--,
  dead(letter) {
    deadLetters.push(letter);
    inQueue--;
  },
};

async function callWorker(path, init) {
  const response = await worker.dispatchFetch(`http://worker${path}`, init);
  const text = await response.text();
  if (!response.ok) throw new Error(`the Worker answered ${response.status}: ${text}`);
  return text;
}

const methods = {
  initialize: () => ({ protocol: 1, name, features }),
  async start({ jobs }) {
    const atOnce = { maxBatchSize: 1, maxBatchTimeout: 0 };
    // max_retries does not count the first delivery.
    const maxRetries = Math.max(1, ...jobs.map((job) => job.retryPolicy.maxAttempts)) - 1;
    worker = new Miniflare({
      modules: true,
      scriptPath: 'rcf/subject-worker.mjs',
      modulesRules: [{ type: 'ESModule', include: ['**/*.js', '**/*.mjs'] }],
      compatibilityDate: '2026-04-01',
      bindings: { PROBE_JOBS: jobs },
      queueProducers: { JOBS: 'jobs' },
      queueConsumers: { jobs: { ...atOnce, maxRetries, deadLetterQueue: 'dead' }, dead: atOnce },
      serviceBindings: {
        async RCF(request) {
          const listener = fromWorker[new URL(request.url).pathname.slice(1)];
          return Response.json((await listener(await request.json())) ?? null);
        },
      },
      unsafeTriggerHandlers: true, // for /cdn-cgi/handler/scheduled
      cf: false, // or miniflare downloads a sample request.cf
      telemetry: { enabled: false },
    });
    await callWorker('/'); // fails if the job code refuses a definition
  },
  async enqueue(params) {
    return JSON.parse(await callWorker('/', { method: 'POST', body: JSON.stringify(params) }));
  },
  async trigger({ cron, scheduledTime }) {
    await callWorker(`/cdn-cgi/handler/scheduled?${new URLSearchParams({ cron, time: Date.parse(scheduledTime) })}`);
  },
  async settle() {
    while (inQueue > 0) await sleep(10);
  },
  deadLetters: () => deadLetters,
};

await serve(methods, () => worker?.dispose());
