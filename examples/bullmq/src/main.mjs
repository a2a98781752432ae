// The application: it welcomes one user, and refreshes a cache every minute until Ctrl-C.
import { Redis } from 'ioredis';
import { startJobs } from './jobs.mjs';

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

const jobs = await startJobs({
  definitions,
  connection: new Redis(process.env.REDIS_URL ?? 'redis://127.0.0.1:6379', { maxRetriesPerRequest: null }),
  queueName: 'jobs',
  log: (record) => console.log(JSON.stringify(record)),
});
await jobs.enqueue('send-welcome-email', { name: 'Ada' });
setInterval(() => jobs.tick().catch(console.error), 1000);
