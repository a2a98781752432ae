// Background jobs on Cloudflare Queues and Cron Triggers: definitions, retries, timeouts and a run log.

const LONGEST_BACKOFF_MS = 600_000;
const CEILINGS = { timeoutMs: 900_000, maxAttempts: 100, messageBytes: 127_900 };

// A definition is {name, handler(input, {jobId, signal, env}), retryPolicy, timeoutMs, cron?}.
// env.JOBS is the queue's producer binding.
export function createJobs({ definitions, env, log }) {
  for (const { name, timeoutMs, retryPolicy } of definitions) {
    checkCeiling(name, 'timeoutMs', timeoutMs);
    checkCeiling(name, 'maxAttempts', retryPolicy.maxAttempts);
  }
  const byName = new Map(definitions.map((definition) => [definition.name, definition]));

  function record(event, { jobId, jobName }, attempts = 0, duration = 0, more = {}) {
    return log({ event, jobId, jobName, attempts, duration, timestamp: new Date().toISOString(), ...more });
  }

  async function enqueue(jobName, jobInput, jobId = crypto.randomUUID()) {
    const job = { jobId, jobName, jobInput };
    checkCeiling(jobName, 'messageBytes', new TextEncoder().encode(JSON.stringify(job)).length);
    // Logged first: the consumer is another invocation, and may start before send() returns.
    await record('jobScheduled', job);
    await env.JOBS.send(job);
    return jobId;
  }

  // Cloudflare passes the trigger as written in wrangler.json, so a job's cron must match it exactly.
  async function fire({ cron, scheduledTime }) {
    for (const definition of definitions) {
      if (definition.cron === cron) await enqueue(definition.name, {}, `${definition.name}-${scheduledTime}`);
    }
  }

  async function attempt(message) {
    const { body: job, attempts } = message;
    const definition = byName.get(job?.jobName);
    // The queue has one retry limit, the largest of any job. A message with no attempts left,
    // or with no job, is handed back until the queue moves it to the dead letters.
    if (!definition || attempts > definition.retryPolicy.maxAttempts) return message.retry();

    await record('jobStarted', job, attempts);
    const began = Date.now();
    const code = await callHandler(definition, job, env);
    const duration = Date.now() - began;
    if (!code) {
      await record('jobCompleted', job, attempts, duration);
      message.ack();
    } else if (attempts < definition.retryPolicy.maxAttempts) {
      await record('jobFailed', job, attempts, duration);
      message.retry({ delaySeconds: Math.floor(delayMs(definition.retryPolicy, attempts) / 1000) });
    } else {
      await record('jobFailed', job, attempts, duration, { terminalErrorCode: code });
      message.retry();
    }
  }

  return { enqueue, fire, consume: (batch) => Promise.all(batch.messages.map(attempt)) };
}

/**
 * @param {string} jobName
 * @param {keyof typeof CEILINGS} limit
 * @param {number} value
 */
function checkCeiling(jobName, limit, value) {
  if (value <= CEILINGS[limit]) return;
  throw new Error(`job ${jobName}: ${limit} is over the ceiling of ${CEILINGS[limit]} for messaging-queue-cloudflare`);
}

// Returns nothing, or a fixed code: an error's text may quote the input.
async function callHandler({ handler, timeoutMs }, { jobId, jobInput }, env) {
  const controller = new AbortController();
  const { signal } = controller;
  const timer = setTimeout(() => controller.abort(), timeoutMs);
  try {
    const timeout = new Promise((_, reject) => signal.addEventListener('abort', reject));
    await Promise.race([timeout, (async () => handler(jobInput, { jobId, signal, env }))()]);
  } catch {
    return signal.aborted ? 'timeout' : 'handler_error';
  } finally {
    clearTimeout(timer);
  }
}

function delayMs({ backoff, baseDelayMs }, attempts) {
  const factor = { constant: 1, linear: attempts, exponential: 2 ** (attempts - 1) };
  return Math.min(baseDelayMs * factor[backoff], LONGEST_BACKOFF_MS);
}
