// The application: POST a user to welcome them, and a Cron Trigger refreshes a cache every minute.
import { createJobs } from './jobs.mjs';

const definitions = [
  {
    name: 'send-welcome-email',
    handler: (user) => console.log(`welcome, ${user.name}`),
    retryPolicy: { maxAttempts: 3, backoff: 'exponential', baseDelayMs: 1000 },
    timeoutMs: 60_000,
  },
  {
    name: 'refresh-cache',
    handler: () => console.log('the cache is fresh'),
    retryPolicy: { maxAttempts: 5, backoff: 'constant', baseDelayMs: 1000 },
    timeoutMs: 10_000,
    cron: '* * * * *',
  },
];

const jobs = (env) => createJobs({ definitions, env, log: (record) => console.log(JSON.stringify(record)) });

export default {
  async fetch(request, env) {
    const user = request.method === 'POST' && (await request.json().catch(() => null));
    if (typeof user?.name !== 'string') return new Response('POST {"name": "Ada"}\n', { status: 400 });
    return Response.json({ jobId: await jobs(env).enqueue('send-welcome-email', user) }, { status: 202 });
  },
  scheduled: (controller, env) => jobs(env).fire(controller),
  queue: (batch, env) => jobs(env).consume(batch),
};
