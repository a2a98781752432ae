// Looks through the project's files for producers and workers that this process has not loaded.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { settings } = require('../node/link.cjs');

const MAX_FILES = 20_000;
const MAX_FILE_BYTES = 500_000;
const SKIPPED = /^(\..*|node_modules|dist|build|out|coverage|rcf|tests?|__tests__)$|\.(test|spec|d|min)\.\w+$/;
const RETRY_OPTIONS = /\b(attempts|backoff|removeOnFail|defaultJobOptions)\b|\.\.\./;

/**
 * A call in the project's source. `queue` and `name` are left out where the text does not show them.
 * `via` is the Queue that an add goes through, if the text shows it.
 * @typedef {{place: string, file: string, queue?: string, name?: string, setsOptions?: boolean, via?: Site,
 *   isDeclaration?: boolean, isFactory?: boolean}} Site
 */

/** @param {string} folder */
function entriesOf(folder) {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // a database's folder may belong to another user
  }
}

/**
 * @param {string} folder
 * @returns {Generator<string>}
 */
function* sourceFiles(folder) {
  for (const entry of entriesOf(folder)) {
    if (SKIPPED.test(entry.name)) continue;
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) yield* sourceFiles(file);
    else if (entry.isFile() && /\.[cm]?[jt]sx?$/.test(entry.name) && fs.statSync(file).size < MAX_FILE_BYTES) yield file;
  }
}

/**
 * Splits the arguments of a call. It works on TypeScript too, which the kit cannot parse.
 * @param {string} text what follows the opening bracket
 */
function argumentsOf(text) {
  const args = [''];
  let depth = 0;
  for (const [token] of text.matchAll(/\/\/.*|\/\*[^]*?\*\/|(["'`])(?:\\.|(?!\1)[^\\])*\1|[^]/g)) {
    if (token.length > 1 && token[0] === '/') continue;
    if (')]}'.includes(token) && depth-- === 0) break;
    if ('([{'.includes(token)) depth++;
    if (token === ',' && depth === 0) args.push('');
    else args[args.length - 1] += token;
  }
  return args.map((arg) => arg.trim()).filter(Boolean);
}

/** @param {string | undefined} text */
const literal = (text) => text?.match(/^(["'`])([^"'`$]*)\1$/)?.[2];

/**
 * Returns a test for whether a source file is one of these files, or was compiled to one.
 * @param {Iterable<string>} files
 * @returns {(site: Site) => boolean}
 */
function isAmong(files) {
  const bare = (/** @type {string} */ file) => file.replace(/\.[cm]?[jt]sx?$/, '').replaceAll('/src/', '/');
  const own = [...files].filter((file) => !file.includes('/node_modules/'));
  const all = new Set(own.flatMap((file) => [bare(file), bare(file.replace(/(.*)\/(dist|build|out|lib)\//, '$1/'))]));
  return ({ file }) => all.has(bare(file));
}

const CALLS = new RegExp([
  /(?:(?<variable>[\w$]+)\s*(?::[^=\n]*=|[=:])\s*)?new\s+(?:\w+\.)?(?<made>Queue|Worker)\s*(?:<[^(]*>)?\(/,
  /(?<decorator>@Processor|\bregisterQueue(?:Async)?)\(/,
  /(?<receiver>[\w$]+|\))[!?]?\s*\.(?<method>add|addBulk|upsertJobScheduler)\s*\(/,
].map(({ source }) => source).join('|'), 'g');
// A variable that gets its queue from NestJS, or from one of the app's functions.
const HOLDERS = /@InjectQueue\((?<injected>[^)]*)\)\s*(?:(?:private|public|protected|readonly)\s+)*(?<field>[\w$]+)|(?<variable>[\w$]+)\s*=\s*[\w$.]*[qQ]ueue\w*\((?<asked>[^,)]*)/g;

class Project {
  /** @type {Site[]} */
  adds = [];
  /** @type {Site[]} */
  queues = [];
  /** @type {Site[]} */
  workers = [];
  /** @type {Site[]} */
  schedulers = [];
  mayRedact = false;
  #root = fs.realpathSync(settings.root);
  /** @type {string[]} */
  #texts = [];
  /** @type {Map<string, Site[]>} The queues that variables of each name hold. */
  #held = new Map();
  /** @type {[Site, string][]} Each call of a queue's method, with the variable that it is called on. */
  #receivers = [];

  constructor() {
    let count = 0;
    for (const file of sourceFiles(this.#root)) {
      if (++count > MAX_FILES) break;
      const text = fs.readFileSync(file, 'utf8');
      this.mayRedact ||= /\b(redact|serializers|formatters|logMethod)\b/.test(text);
      if (/queue|bull|work|flow/i.test(text)) this.#scan(file, text);
    }
    for (const [site, receiver] of this.#receivers) {
      const held = this.#held.get(receiver) ?? [];
      const own = held.filter(({ file }) => file === site.file);
      const [via, ...others] = own.length > 0 ? own : held;
      if (via && others.length === 0) site.via = via;
      if (others.every(({ queue }) => queue === via.queue)) site.queue ??= via?.queue;
    }
  }

  /** How often the source has this text in quotes. @param {string} name */
  mentions(name) {
    return this.#texts.flatMap((text) => [...'"\'`'].flatMap((quote) => text.split(quote + name + quote).slice(1))).length;
  }

  /**
   * @param {string} file
   * @param {string} source
   */
  #scan(file, source) {
    const text = source.replace(/^\s*(\/\/.*|\/\*[^]*?\*\/)/gm, (comment) => comment.replace(/[^\n]/g, ''));
    this.#texts.push(text);
    const hold = (/** @type {string} */ variable, /** @type {Site} */ site) => this.#held.set(variable, [...(this.#held.get(variable) ?? []), site]);
    const siteAt = (/** @type {number} */ at) => ({ file, place: `${path.relative(this.#root, file)}:${text.slice(0, at).split('\n').length}` });
    for (const { groups = {}, index } of text.matchAll(HOLDERS)) {
      hold(groups.field ?? groups.variable, { ...siteAt(index), queue: literal(groups.injected ?? groups.asked), setsOptions: true });
    }
    for (const { 0: call, groups: { variable, made, decorator, receiver, method } = {}, index } of text.matchAll(CALLS)) {
      const args = argumentsOf(text.slice(index + call.length, index + call.length + 5000));
      const [first = ''] = args;
      const site = siteAt(index);
      if (made === 'Worker' || decorator === '@Processor') {
        // A thread or a web worker has no processor.
        const isBullMQ = /bull/i.test(text) && (decorator || args.length > 2);
        if (isBullMQ) this.workers.push({ ...site, queue: literal(first), isFactory: !/^["']|^[A-Z][\w.]*$/.test(first) && !literal(first) });
      } else if (decorator) {
        for (const arg of args) this.queues.push({ ...site, queue: literal(fieldsIn(arg, 'name')[0]), setsOptions: true, isDeclaration: true });
      } else if (made) {
        const queue = { ...site, queue: literal(first), setsOptions: setsOptions(args[1]) };
        this.queues.push(queue);
        if (variable) hold(variable, queue);
      } else if (/flow/i.test(receiver) || /\bqueueName\s*[:,}]/.test(first)) {
        // A flow's jobs get no defaultJobOptions.
        const [queues, names] = [fieldsIn(first, 'queueName'), fieldsIn(first, 'name')];
        for (const [at, queue] of (queues.length > 0 ? queues : ['']).entries()) {
          this.adds.push({ ...site, queue: literal(queue), name: names.length === queues.length ? literal(names[at]) : undefined, setsOptions: true });
        }
      } else if (method !== 'add' || (args.length >= 2 && !/^-?\d/.test(first))) {
        const isScheduler = method === 'upsertJobScheduler';
        const isBulk = method === 'addBulk';
        const add = { ...site, name: literal(first), setsOptions: isBulk ? first[0] !== '[' || /\bopts\b/.test(first) : setsOptions(args[2]) };
        if (!isScheduler) this.adds.push(add);
        if (isScheduler || /\brepeat\b/.test(args[2] ?? '')) this.schedulers.push(add);
        this.#receivers.push([add, receiver]);
      }
    }
  }
}

/** @param {string | undefined} options */
const setsOptions = (options) => options !== undefined && (options[0] !== '{' || RETRY_OPTIONS.test(options));

/**
 * Lists the text of each value that a key has, at any depth.
 * @param {string} text
 * @param {string} key
 */
const fieldsIn = (text, key) => [...text.matchAll(new RegExp(`\\b${key}\\s*(?::([^,}]*)|[,}])`, 'g'))].map(([, value = '']) => value.trim());

/** @type {Project | undefined} */
let scanned;

module.exports = { isAmong, project: () => (scanned ??= new Project()) };
