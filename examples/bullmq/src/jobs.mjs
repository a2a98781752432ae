// Background jobs on BullMQ: definitions, a cron scheduler, timeouts and a run log.
import { randomUUID } from 'node:crypto';
import { Queue, Worker } from 'bullmq';
import { CronExpressionParser } from 'cron-parser';

const LONGEST_BACKOFF_MS = 600_000;
const SHORTEST_TIMEOUT_MS = 1000;

// A definition is {name, handler(input, {jobId, signal}), retryPolicy, timeoutMs, cron?}.
export async function startJobs({ definitions, connection, queueName, log, clock = () => new Date() }) {
  checkDefinitions(definitions);
  const byName = new Map(definitions.map((definition) => [definition.name, definition]));
  const adding = new Map();
  let lookedAt = clock();

  function record(event, job, attempts = 0, duration = 0, more = {}) {
    log({ event, jobId: job.id, jobName: job.name, attempts, duration, timestamp: clock().toISOString(), ...more });
  }

  async function enqueue(name, input, jobId = randomUUID()) {
    const { maxAttempts, backoff, baseDelayMs } = byName.get(name).retryPolicy;
    const options = {
      jobId,
      attempts: maxAttempts,
      backoff: { type: `jobs-${backoff}`, delay: baseDelayMs },
      removeOnComplete: { age: 3600 }, // failed jobs stay: they are the dead letters
    };
    const added = queue.add(name, input, options).then((job) => record('jobScheduled', job));
    adding.set(jobId, added);
    await added.finally(() => adding.delete(jobId));
    return jobId;
  }

  // Enqueues the latest slot of each cron job, if it came since the last tick.
  async function tick() {
    const [since, now] = [lookedAt, clock()];
    if (now > since) lookedAt = now;
    for (const { name, cron } of definitions.filter((definition) => definition.cron)) {
      // prev() is strictly earlier, and a slot is due from its first millisecond.
      const slot = CronExpressionParser.parse(cron, { currentDate: new Date(+now + 1), tz: 'UTC' }).prev().getTime();
      // BullMQ ignores an id that it holds, so two schedulers fire a slot once.
      if (slot > since) await enqueue(name, {}, `${name}-${slot}`);
    }
  }

  async function attempt(job) {
    await adding.get(job.id); // the worker can get a job before add() has returned
    const attempts = job.attemptsMade + 1;
    const began = Date.now();
    record('jobStarted', job, attempts);
    const definition = byName.get(job.name);
    const signal = definition && AbortSignal.timeout(definition.timeoutMs);
    try {
      await Promise.race([definition.handler(job.data, { jobId: job.id, signal }), aborted(signal)]);
    } catch (error) {
      // A fixed code, because the error's text may quote the input.
      const code = !definition ? 'jobNotRegistered' : signal.aborted ? 'timeout' : 'handler_error';
      const isLast = attempts >= job.opts.attempts;
      record('jobFailed', job, attempts, Date.now() - began, isLast ? { terminalErrorCode: code } : {});
      throw error;
    }
    record('jobCompleted', job, attempts, Date.now() - began);
  }

  const queue = new Queue(queueName, { connection });
  const worker = new Worker(queueName, attempt, { connection, concurrency: 8, settings: { backoffStrategy } });
  await worker.waitUntilReady();
  return { enqueue, tick, queue, worker };
}

/**
 * Throws for a bad definition, so that it stops start-up.
 * @param {{name: string, timeoutMs: number, cron?: string}[]} definitions
 */
function checkDefinitions(definitions) {
  const names = new Set();
  for (const { name, timeoutMs, cron } of definitions) {
    if (names.has(name)) throw new Error(`job ${name}: another job has this name`);
    names.add(name);
    if (timeoutMs < SHORTEST_TIMEOUT_MS) throw new Error(`job ${name}: the timeout is under ${SHORTEST_TIMEOUT_MS} ms`);
    try {
      if (cron) CronExpressionParser.parse(cron);
    } catch (cause) {
      throw new Error(`job ${name}: the cron expression is not valid`, { cause });
    }
  }
}

// BullMQ's own strategies have no linear form and no cap.
function backoffStrategy(attempts, type, _error, job) {
  const factor = { 'jobs-constant': 1, 'jobs-linear': attempts, 'jobs-exponential': 2 ** (attempts - 1) };
  return Math.min(job.opts.backoff.delay * factor[type], LONGEST_BACKOFF_MS);
}

function aborted(signal) {
  return new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
}
