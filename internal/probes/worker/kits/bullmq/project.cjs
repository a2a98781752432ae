// Looks through the project's files for producers and workers that this process has not loaded.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { settings } = require('../node/link.cjs');

const MAX_FILES = 20_000;
const MAX_FILE_BYTES = 500_000;
const SKIPPED = /^(\..*|node_modules|dist|build|out|coverage|rcf|tests?|__tests__)$|\.(test|spec|d|min)\.\w+$/;
const RETRY_OPTIONS = /\b(attempts|backoff|removeOnFail)\b|\.\.\./;

/**
 * A call in the project's source. `queue` and `name` are left out where the text does not show them.
 * @typedef {{place: string, file: string, queue?: string, name?: string, setsOptions: boolean}} Site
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

/** The name that a source file shares with what it is compiled to. @param {string} file */
const stemOf = (file) => path.basename(file).split('.')[0];

class Project {
  /** @type {Site[]} */
  adds = [];
  /** @type {Site[]} */
  queues = [];
  /** @type {Site[]} */
  workers = [];
  mayRedact = false;

  constructor() {
    /** @type {[Site, string][]} */
    const receivers = [];
    /** @type {Map<string, Set<string | undefined>>} */
    const queuesOf = new Map();
    let count = 0;
    for (const file of sourceFiles(settings.root)) {
      if (++count > MAX_FILES) break;
      const text = fs.readFileSync(file, 'utf8');
      this.mayRedact ||= /\b(redact|serializers|formatters|logMethod)\b/.test(text);
      if (!/queue|bullmq/i.test(text)) continue;
      const calls = /(?:([\w$]+)\s*(?::[^=\n]*=|[=:])\s*)?new\s+(?:\w+\.)?(Queue|Worker)\s*(?:<[^(]*>)?\(|([\w$]+|\))[!?]?\s*\.(add|addBulk)\s*\(/g;
      for (const { 0: call, 1: variable, 2: kind, 3: receiver, 4: method, index } of text.matchAll(calls)) {
        const args = argumentsOf(text.slice(index + call.length, index + call.length + 5000));
        const place = `${path.relative(settings.root, file)}:${text.slice(0, index).split('\n').length}`;
        const options = kind ? args[1] : args[2];
        const setsOptions = options !== undefined && (options[0] !== '{' || RETRY_OPTIONS.test(options) || options.includes('defaultJobOptions'));
        if (kind) {
          (kind === 'Queue' ? this.queues : this.workers).push({ place, file, queue: literal(args[0]), setsOptions });
          if (variable) queuesOf.set(variable, new Set([...(queuesOf.get(variable) ?? []), literal(args[0])]));
        } else if (method === 'addBulk' || /\bqueueName\b/.test(args[0] ?? '')) {
          receivers.push([{ place, file, setsOptions: args[0]?.[0] !== '[' || /\bopts\b/.test(args[0]) }, receiver]);
        } else if (args.length >= 2 && !/^-?\d/.test(args[0])) {
          receivers.push([{ place, file, name: literal(args[0]), setsOptions }, receiver]);
        }
      }
    }
    for (const [site, receiver] of receivers) {
      const [queue, ...others] = queuesOf.get(receiver) ?? [];
      this.adds.push({ ...site, queue: others.length ? undefined : queue });
    }
  }
}

module.exports = { Project, stemOf };
