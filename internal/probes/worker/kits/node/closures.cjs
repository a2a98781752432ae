// Finds a function's syntax tree, and the values of the variables that it closes over.
'use strict';
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const vm = require('node:vm');
const { settings } = require('./link.cjs');
const { keyOf, walk } = require('./syntax.cjs');

/** @typedef {import('./syntax.cjs').Node} Node */

const SLOT = Symbol.for('rcf.inspected');

/** @type {WeakMap<Function, unknown>} What `this` is in an arrow function, which the debugger does not show later. */
const owners = new WeakMap();
/** @type {{parseExpressionAt(text: string, at: number, options: object): Node} | undefined} */
let parser;

/** Looks into functions through the debugger, which is on until `close`. */
class Inspector {
  /** @type {Map<string, string>} */
  #files = new Map();
  /** @type {Map<Function, Code[]>} */
  #known = new Map();
  #session = new (require('node:inspector').Session)();

  constructor() {
    this.#session.connect();
    this.#session.on('Debugger.scriptParsed', ({ params }) => this.#files.set(params.scriptId, params.url.startsWith('file:') ? fileURLToPath(params.url) : params.url));
    this.#post('Debugger.enable');
  }

  close() {
    this.#session.disconnect();
    Reflect.deleteProperty(globalThis, SLOT);
  }

  /** The files that the process has loaded. */
  files() {
    return [...this.#files.values()];
  }

  /** Lists what `this` is in each function that is running, innermost first. */
  receivers() {
    /** @type {unknown[]} */
    let found = [];
    this.#session.once('Debugger.paused', ({ params }) => (found = params.callFrames.map((frame) => this.#local(frame.this))));
    this.#post('Runtime.evaluate', { expression: 'debugger' });
    return found;
  }

  /**
   * A session in the same thread answers at once.
   * @param {string} method
   * @param {object} [params]
   * @returns {any}
   */
  #post(method, params) {
    let answer;
    this.#session.post(method, params, (_error, result) => (answer = result));
    return answer;
  }

  /** @param {string} objectId */
  #properties(objectId) {
    return this.#post('Runtime.getProperties', { objectId, ownProperties: true });
  }

  /** @param {{objectId?: string, value?: unknown} | undefined} remote */
  #local(remote) {
    if (!remote?.objectId) return remote?.value;
    const functionDeclaration = `function () { globalThis[Symbol.for('rcf.inspected')] = this }`;
    this.#post('Runtime.callFunctionOn', { objectId: remote.objectId, functionDeclaration });
    return Reflect.get(globalThis, SLOT);
  }

  /**
   * @param {Function} fn
   * @param {unknown} [self] what `this` is in the function, if that is known
   * @returns {Code}
   */
  open(fn, self) {
    self = owners.get(fn) ?? self;
    const known = this.#known.get(fn)?.find((code) => code.self === self);
    if (known) return known;
    Reflect.set(globalThis, SLOT, fn);
    const { result } = this.#post('Runtime.evaluate', { expression: `globalThis[Symbol.for('rcf.inspected')]` });
    /** @type {{name: string, value: any}[]} */
    const internals = this.#properties(result.objectId).internalProperties ?? [];
    const internal = (/** @type {string} */ name) => internals.find((each) => each.name === `[[${name}]]`)?.value;
    if (internal('TargetFunction')) return this.open(this.#local(internal('TargetFunction')), this.#local(internal('BoundThis')));

    const file = this.#files.get(internal('FunctionLocation')?.value.scriptId) ?? '';
    /** @type {{name: string, value?: object}[] | undefined} */
    let variables;
    /** @type {Map<string, unknown>} */
    const values = new Map();
    const lookUp = (/** @type {string} */ name) => {
      variables ??= (internal('Scopes') ? this.#properties(internal('Scopes').objectId).result : [])
        .filter((/** @type {any} */ scope) => scope.value?.objectId && scope.value.description !== 'Global')
        .flatMap((/** @type {any} */ scope) => this.#properties(scope.value.objectId).result);
      if (!values.has(name)) values.set(name, this.#local(variables?.find((variable) => variable.name === name)?.value));
      return values.get(name);
    };
    const code = new Code(this.#parse(Function.prototype.toString.call(fn)), file, lookUp, self);
    this.#known.set(fn, [...(this.#known.get(fn) ?? []), code]);
    return code;
  }

  /** @param {string} text */
  #parse(text) {
    // Node has a JavaScript parser for its own use, and a kit can install none.
    const source = () => Reflect.get(process, 'binding')('natives')['internal/deps/acorn/acorn/dist/acorn'];
    parser ??= vm.compileFunction(`${source()}; return exports`, ['exports', 'module'])({}, {});
    const options = { ecmaVersion: 'latest', allowImportExportEverywhere: true, allowSuperOutsideMethod: true, checkPrivateFields: false };
    // The text of a method is not an expression by itself.
    for (const form of [text, `({${text}})`]) {
      try {
        const tree = parser?.parseExpressionAt(form, 0, options);
        const found = tree?.type === 'ObjectExpression' ? tree.properties[0].value : tree;
        if (/Function|Class/.test(found.type)) return found;
      } catch {
        continue;
      }
    }
    return undefined;
  }
}

/** A function's source, with what its names refer to. */
class Code {
  /**
   * @param {Node | undefined} tree
   * @param {string} file
   * @param {(name: string) => unknown} lookUp
   * @param {unknown} self
   */
  constructor(tree, file, lookUp, self) {
    /** @type {Map<string, Node>} What its own constants are set to. */
    this.constants = new Map([...walk(tree)].flatMap((node) => (node.kind === 'const' ? node.declarations : []))
      .filter(({ id, init }) => id.name && init).map(({ id, init }) => [id.name, init]));
    this.tree = tree;
    this.lookUp = lookUp;
    this.self = self;
    this.isApps = path.isAbsolute(file) && !file.includes('/node_modules/') && !file.startsWith(path.dirname(settings.kit));
    this.place = path.relative(settings.root, file);
  }

  /**
   * Lists what an expression may refer to. It runs none of the app's code.
   * @param {Node} node
   * @returns {unknown[]}
   */
  resolve(node) {
    switch (node.type) {
      case 'Literal':
        return [node.value];
      case 'Identifier': {
        const init = this.constants.get(node.name);
        return init && init.end <= node.start ? this.resolve(init) : [this.lookUp(node.name)].filter((value) => value !== undefined);
      }
      case 'ThisExpression':
        return this.self ? [this.self] : [];
      case 'ChainExpression':
        return this.resolve(node.expression);
      case 'SequenceExpression':
        return this.resolve(node.expressions.at(-1));
      case 'LogicalExpression':
        return [...this.resolve(node.left), ...this.resolve(node.right)];
      case 'MemberExpression':
        return this.resolve(node.object).flatMap((holder) => membersOf(holder, keyOf(node)));
      case 'CallExpression':
        // A child logger prints as its parent does.
        if (keyOf(node.callee) === 'child') return this.resolve(node.callee.object);
        return keyOf(node.callee) === 'get' ? this.resolve(node.callee.object).flatMap((holder) => membersOf(holder)) : [];
      default:
        return [];
    }
  }
}

/**
 * @param {unknown} holder
 * @param {string} [key] without it, every member is returned
 * @returns {unknown[]}
 */
function membersOf(holder, key) {
  if (Object(holder) !== holder) return [];
  if (key === undefined) {
    return holder instanceof Map ? [...holder.values()] : Object.keys(Object(holder)).slice(0, 500).flatMap((name) => membersOf(holder, name));
  }
  for (let owner = holder; owner; owner = Object.getPrototypeOf(owner)) {
    const property = Object.getOwnPropertyDescriptor(owner, key);
    // A compiled module has a getter for each export.
    if (property) return property.get ? (Object(holder).__esModule ? [Object(holder)[key]] : []) : [property.value];
  }
  return [];
}

/**
 * Remembers what `this` is in an arrow function that the app has just handed over.
 * @param {Function} fn
 * @param {object} taker what it was handed to, which a subclass's constructor cannot yet call `this`
 */
function noteOwner(fn, taker) {
  const text = Function.prototype.toString.call(fn);
  const used = [...text.matchAll(/\bthis\.(\w+)/g)].map(([, key]) => key);
  if (used.length === 0 || !/^(async\b)?\s*(\w+|\([^)]*\))\s*=>/.test(text)) return;
  const inspector = new Inspector();
  const fits = (/** @type {unknown} */ owner) => Object(owner) === owner && used.every((key) => key in Object(owner));
  owners.set(fn, [...inspector.receivers().filter((owner) => owner !== taker && owner !== inspector), taker].find(fits));
  inspector.close();
}

module.exports = { Code, Inspector, membersOf, noteOwner };
