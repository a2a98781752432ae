// Says what replacing a processor hides.
'use strict';
const { Handler } = require('../node/source.cjs');
const { project } = require('./project.cjs');

/**
 * @typedef {InstanceType<typeof import('../node/closures.cjs').Inspector>} Inspector
 * @typedef {{hidden: Record<string, string>, logsInput: string, dispatch?: import('../node/dispatch.cjs').Dispatch}} Reading
 */

/**
 * @param {Inspector} inspector
 * @param {Function} processor
 * @returns {Reading}
 */
function readProcessor(inspector, processor) {
  const handler = new Handler(inspector, processor, project().mayRedact);
  /** @type {Record<string, string>} */
  const hidden = {};
  if (handler.hasTimer()) hidden.limitInBody = 'its processor sets a timer, which may end a hung attempt';
  else if (handler.isOpaque) hidden.limitInBody = 'its processor calls code that the kit cannot find, which may set a time limit';
  if (handler.hasOwnRetry()) hidden.ownRetry = 'its body retries by itself';
  else if (handler.swallowsErrors()) hidden.swallows = 'its body catches every error, so a failure may never reach the worker';
  return { hidden, logsInput: handler.logsInput, dispatch: handler.dispatch() };
}

/**
 * Adds what a worker's listeners do to the reading of its processor.
 * @param {Inspector} inspector
 * @param {import('node:events')} worker
 * @param {Reading} reading
 * @returns {Reading}
 */
function withListeners(inspector, worker, reading) {
  const [active, completed, failed] = ['active', 'completed', 'failed']
    .map((event) => worker.listeners(event).map((listener) => new Handler(inspector, listener, project().mayRedact)));
  const hidden = { ...reading.hidden };
  if (active.some((listener) => listener.hasTimer())) hidden.limit = 'a listener sets a timer, which may end a hung attempt';
  if (failed.some((listener) => listener.doesWork())) hidden.kept = 'BullMQ removes it, but a listener may store it elsewhere';
  if (failed.some((listener) => listener.hasOwnRetry())) hidden.mayRetry = 'a listener may retry it';
  // A denied connection may stop a listener before it prints.
  const printer = [...active, ...completed, ...failed].find((listener) => listener.logsInput && listener.waits());
  return { ...reading, hidden, logsInput: reading.logsInput || (printer?.logsInput ?? '') };
}

module.exports = { readProcessor, withListeners };
