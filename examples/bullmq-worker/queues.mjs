// The queues, which the web process and the worker share.
import { Queue } from 'bullmq';

export const connection = { url: process.env.REDIS_URL ?? 'redis://localhost:6379' };

const defaultJobOptions = { attempts: 5, backoff: { type: 'exponential', delay: 10_000 }, removeOnComplete: 1000 };

export const invoices = new Queue('invoices', { connection, defaultJobOptions });
export const reports = new Queue('reports', { connection, defaultJobOptions });
