// The worker process.
import { Worker } from 'bullmq';
import { buildReport, sendInvoice } from './jobs.mjs';
import { connection, reports } from './queues.mjs';

const workers = [new Worker('invoices', sendInvoice, { connection }), new Worker('reports', buildReport, { connection })];
for (const worker of workers) {
  worker.on('failed', (job, error) => console.error(`job ${job?.id} failed: ${error.message}`));
}

await reports.upsertJobScheduler('nightly', { pattern: '30 2 * * *', tz: 'Europe/Berlin' });

process.on('SIGTERM', async () => {
  await Promise.all(workers.map((worker) => worker.close()));
  process.exit(0);
});
