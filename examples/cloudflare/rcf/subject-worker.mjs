// The Worker that probes run: this project's job code, with rcf's jobs instead of the real ones.
// env.RCF leads to subject.mjs.

// ADAPT: import your own job code here, and say what it is in subject.mjs.
//
// createJobs({definitions, env, log}) gives your producer and consumer the probe's jobs:
//   definitions  [{name, handler(input, {jobId}), retryPolicy: {maxAttempts, backoff, baseDelayMs}, timeoutMs, cron?}]
//   env.JOBS     is the producer binding
//   log(record)  takes each record of your run log, and must be awaited
// It returns {enqueue(name, input), consume(batch), fire(controller)}: a function that resolves to the
// new job's id, and your queue and scheduled handlers. The last lines here read a dead letter's body.
import { createJobs } from '../src/jobs.mjs';

async function tell(env, what, value) {
  const response = await env.RCF.fetch(`http://rcf/${what}`, { method: 'POST', body: JSON.stringify(value) });
  return response.json();
}

function jobs(env) {
  // Jobs whose handlers ask rcf what to do.
  const definitions = env.PROBE_JOBS.map((spec) => ({
    ...spec,
    async handler(input, { jobId }) {
      const told = await tell(env, 'handle', { jobId, jobName: spec.name, input });
      if (told.outcome === 'throw') throw new Error(told.message);
    },
  }));
  // A queue cannot be asked what it holds, so messages are counted in and out.
  const counted = (method, count) => async (what, options) => {
    await env.JOBS[method](what, options);
    await tell(env, 'sent', count(what));
  };
  const JOBS = { send: counted('send', () => 1), sendBatch: counted('sendBatch', (messages) => messages.length) };
  return createJobs({ definitions, env: { ...env, JOBS }, log: (record) => tell(env, 'event', record) });
}

// Batches hold one message. The first ack or retry decides, and returning without either is an ack.
async function isAcknowledged(batch, consume) {
  const [message] = batch.messages;
  let acknowledged;
  const watch = (target, method, isAck) => (options) => {
    acknowledged ??= isAck;
    target[method](options);
  };
  await consume({
    queue: batch.queue,
    messages: [{ ...message, ack: watch(message, 'ack', true), retry: watch(message, 'retry', false) }],
    ackAll: watch(batch, 'ackAll', true),
    retryAll: watch(batch, 'retryAll', false),
  });
  return acknowledged ?? true;
}

export default {
  async fetch(request, env) {
    try {
      const { enqueue } = jobs(env);
      if (request.method === 'GET') return new Response('the definitions are accepted');
      const { jobName, input } = await request.json();
      return Response.json({ jobId: await enqueue(jobName, input) });
    } catch (error) {
      return new Response(String(error), { status: 400 });
    }
  },
  scheduled: (controller, env) => jobs(env).fire(controller),
  async queue(batch, env) {
    if (batch.queue === 'dead') {
      const { jobId, jobName, jobInput } = batch.messages[0].body;
      await tell(env, 'dead', { jobId, jobName, input: jobInput });
    } else if (await isAcknowledged(batch, jobs(env).consume)) {
      await tell(env, 'acknowledged', null);
    }
  },
};
