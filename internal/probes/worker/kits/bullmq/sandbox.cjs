// Reads and runs a sandboxed processor where BullMQ loads it: in a child process or a thread, which has the kit too.
'use strict';
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { Inspector } = require('../node/closures.cjs');
const { around, describe, refuse, settings, whenLoaded } = require('../node/link.cjs');
const { watchHang } = require('../node/timers.cjs');
const { classFile } = require('./classes.cjs');
const { readProcessor } = require('./read.cjs');

/** @typedef {{retain(file: string): Promise<unknown>, release(child: unknown): void}} Pool */

/** @type {WeakMap<object, string>} The processor's file, by the pool that runs it. */
const files = new WeakMap();

/** Every start of the worker shares this file, so a processor is read once. @param {string} file */
const readingOf = (file) => path.join(settings.temp, createHash('sha256').update(file).digest('hex'));

/**
 * @param {Pool} pool
 * @returns {Promise<import('./read.cjs').Reading>}
 */
async function readSandboxed(pool) {
  const file = String(files.get(pool));
  if (!fs.existsSync(readingOf(file))) {
    const name = file.split(settings.root + '/').pop();
    pool.release(await pool.retain(file).catch((error) => refuse(`the processor ${name} does not load, so each of its jobs would fail: ${describe(error)}`)));
  }
  return JSON.parse(fs.readFileSync(readingOf(file), 'utf8'));
}

whenLoaded(classFile('sandbox'), (exports) => {
  around(exports, 'default', (sandbox, _self, file, pool) => {
    files.set(pool, file);
    return sandbox(file, pool);
  });
});

whenLoaded(classFile('child-processor'), ({ ChildProcessor }) => {
  around(ChildProcessor.prototype, 'init', async (init, child, /** @type {string} */ file) => {
    // BullMQ reports a file that does not load.
    const { default: loaded } = await import(file).catch(() => ({}));
    const processor = loaded?.default ?? loaded;
    if (typeof processor !== 'function') return init(file);
    if (!fs.existsSync(readingOf(file))) {
      const inspector = new Inspector();
      const draft = `${readingOf(file)}.${process.pid}.${Math.random()}`;
      fs.writeFileSync(draft, JSON.stringify(readProcessor(inspector, processor)));
      fs.renameSync(draft, readingOf(file));
      inspector.close();
    }
    await init(file);
    return around(child, 'processor', (real, _self, job, ...rest) => {
      if (!job.opts.rcfHangs) return real(job, ...rest);
      // Exiting is how a sandboxed processor usually ends a hung attempt.
      const exited = new Promise((_resolve, reject) => around(process, 'exit', reject));
      return watchHang(() => Promise.race([real(job, ...rest), exited]));
    });
  });
});

module.exports = { readSandboxed };
