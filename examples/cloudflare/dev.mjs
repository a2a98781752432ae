// Runs the Worker of wrangler.json in local workerd until Ctrl-C, with one sign-up and one fire of each trigger.
import { readFileSync } from 'node:fs';
import { Miniflare } from 'miniflare';

const { main, compatibility_date, queues, triggers } = JSON.parse(readFileSync('wrangler.json', 'utf8'));
const [[producer], [consumer]] = [queues.producers, queues.consumers];

const worker = new Miniflare({
  modules: true,
  scriptPath: main,
  compatibilityDate: compatibility_date,
  queueProducers: { [producer.binding]: producer.queue },
  queueConsumers: {
    [consumer.queue]: { maxRetries: consumer.max_retries, deadLetterQueue: consumer.dead_letter_queue },
  },
  unsafeTriggerHandlers: true,
  cf: false,
  telemetry: { enabled: false },
});
const url = await worker.ready;
console.log(`listening on ${url}`);
await fetch(url, { method: 'POST', body: '{"name":"Ada"}' });
for (const cron of triggers.crons) {
  await fetch(new URL(`/cdn-cgi/handler/scheduled?${new URLSearchParams({ cron })}`, url));
}
