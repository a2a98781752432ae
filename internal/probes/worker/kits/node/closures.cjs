// Finds a function's syntax tree, and the values of the variables that it closes over.
'use strict';
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const vm = require('node:vm');
const { settings } = require('./link.cjs');

/** @typedef {{type: string, start: number, end: number, [key: string]: any}} Node An ESTree node. */

const SLOT = Symbol.for('rcf.inspected');

/** Looks into functions through the debugger, which is on until `close`. */
class Inspector {
  /** @type {Map<string, string>} */
  #files = new Map();
  /** @type {Map<Function, Code>} */
  #known = new Map();
  #session = new (require('node:inspector').Session)();
  /** @type {{parseExpressionAt(text: string, at: number, options: object): Node}} */
  #parser;

  constructor() {
    // Node has a JavaScript parser for its own use, and a kit can install none.
    const source = Reflect.get(process, 'binding')('natives')['internal/deps/acorn/acorn/dist/acorn'];
    this.#parser = vm.compileFunction(`${source}; return exports`, ['exports', 'module'])({}, {});
    this.#session.connect();
    this.#session.on('Debugger.scriptParsed', ({ params }) => this.#files.set(params.scriptId, params.url));
    this.#post('Debugger.enable');
  }

  close() {
    this.#session.disconnect();
    Reflect.deleteProperty(globalThis, SLOT);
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
    const known = this.#known.get(fn);
    if (known) return known;
    Reflect.set(globalThis, SLOT, fn);
    const { result } = this.#post('Runtime.evaluate', { expression: `globalThis[Symbol.for('rcf.inspected')]` });
    /** @type {{name: string, value: any}[]} */
    const internals = this.#properties(result.objectId).internalProperties ?? [];
    const internal = (/** @type {string} */ name) => internals.find((each) => each.name === `[[${name}]]`)?.value;
    if (internal('TargetFunction')) return this.open(this.#local(internal('TargetFunction')), this.#local(internal('BoundThis')));

    const url = this.#files.get(internal('FunctionLocation')?.value.scriptId) ?? '';
    const file = url.startsWith('file:') ? fileURLToPath(url) : url;
    /** @type {{name: string, value?: object}[] | undefined} */
    let variables;
    const lookUp = (/** @type {string} */ name) => {
      variables ??= (internal('Scopes') ? this.#properties(internal('Scopes').objectId).result : [])
        .filter((/** @type {any} */ scope) => scope.value?.objectId && scope.value.description !== 'Global')
        .flatMap((/** @type {any} */ scope) => this.#properties(scope.value.objectId).result);
      return this.#local(variables?.find((variable) => variable.name === name)?.value);
    };
    const text = Function.prototype.toString.call(fn);
    const code = new Code(text, this.#parse(text), file, lookUp, self);
    this.#known.set(fn, code);
    return code;
  }

  /** @param {string} text */
  #parse(text) {
    const options = { ecmaVersion: 'latest', allowImportExportEverywhere: true, allowSuperOutsideMethod: true, checkPrivateFields: false };
    // The text of a method is not an expression by itself.
    for (const form of [text, `({${text}})`]) {
      try {
        const tree = this.#parser.parseExpressionAt(form, 0, options);
        const found = tree.type === 'ObjectExpression' ? tree.properties[0].value : tree;
        if (found.type.includes('Function')) return found;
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
   * @param {string} text
   * @param {Node | undefined} tree
   * @param {string} file
   * @param {(name: string) => unknown} lookUp
   * @param {unknown} self
   */
  constructor(text, tree, file, lookUp, self) {
    this.text = text;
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
      case 'Identifier':
        return [this.lookUp(node.name)].filter((value) => value !== undefined);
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
        return keyOf(node.callee) === 'get' ? this.resolve(node.callee.object).flatMap((holder) => membersOf(holder)) : [];
      default:
        return [];
    }
  }
}

/**
 * Returns the name of the property that a node reads, unless that is worked out at run time.
 * @param {Node} node
 * @returns {string | undefined}
 */
function keyOf(node) {
  const key = node.property ?? node.key;
  return key && (node.computed ? key.value : (key.name ?? key.value));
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
 * Yields a tree's nodes, each after its children.
 * @param {Node | undefined} node
 * @param {(node: Node) => boolean} [skips]
 * @returns {Generator<Node>}
 */
function* walk(node, skips) {
  if (typeof node?.type !== 'string' || skips?.(node)) return;
  for (const child of Object.values(node).flat()) yield* walk(child, skips);
  yield node;
}

module.exports = { Code, Inspector, keyOf, membersOf, walk };
