// Keeps the app inside the test: Redis is the scratch broker, other connections are denied, and logs go to rcf.
'use strict';
const childProcess = require('node:child_process');
const dgram = require('node:dgram');
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const net = require('node:net');
const path = require('node:path');
const { inspect } = require('node:util');
const threads = require('node:worker_threads');
const { around, note, refuse, settings, settingsPath, whenLoaded } = require('./link.cjs');
const { watching } = require('./timers.cjs');

const DENIED = 'rcf denied';
// These addons connect from native code, where the kit sees nothing.
const UNGUARDED = /query_engine|libpq|kafka|glide|oracledb|zeromq|grpc|couchbase|odbc|core-bridge/;
// rcf has already read the scripts that a package manager runs.
const isPackageManager = /^(npm|npx|pnpm|yarn)(-cli|-[\d.]+)?(\.c?js)?$/.test(path.basename(process.argv[1] ?? ''));

/** @param {string} what */
function denial(what) {
  note('denied', { text: what });
  return Object.assign(new Error(`connect ECONNREFUSED: ${DENIED} ${what}`), { code: 'ECONNREFUSED', syscall: 'connect' });
}

/** @type {Set<net.Server>} */
const ownServers = new Set();
around(net.Server.prototype, 'listen', (listen, server, ...args) => {
  ownServers.add(server);
  return listen(...args);
});

/**
 * Returns the address that connect() was given, or "" if it is allowed.
 * @param {any[]} args
 */
function forbiddenAddress(args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const isPath = typeof first === 'string' && Number.isNaN(Number(first));
  const target = typeof first === 'object' ? first : isPath ? { path: first } : { port: first, host: second };
  if (target.path) {
    const isOurs = [path.dirname(settings.socket), settings.temp].some((folder) => target.path.startsWith(folder + '/'));
    return isOurs || settings.allow.includes(target.path) ? '' : target.path;
  }
  const host = (typeof target.host === 'string' && target.host) || 'localhost';
  const address = `${host.includes(':') ? `[${host}]` : host}:${target.port}`;
  const isOwn = settings.isolated && [...ownServers].some((server) => Object(server.address()).port === Number(target.port));
  return isOwn || settings.allow.includes(address) ? '' : address;
}

around(net.Socket.prototype, 'connect', (connect, socket, ...args) => {
  const address = forbiddenAddress(args);
  if (!address) return connect(...args);
  const watch = watching.getStore();
  if (watch) watch.connections++;
  socket.connecting = true;
  if (!watch?.hangs) setImmediate((error) => socket.destroy(error), denial(address));
  return socket;
});

whenLoaded(/\/ioredis\/built\/(Redis|redis\/index)\.js$/, ({ default: Redis }) => {
  around(Redis.prototype, 'parseOptions', (parse, client, ...args) => {
    parse(...args);
    const forgotten = { tls: undefined, username: null, password: null, sentinels: null, Connector: undefined };
    Object.assign(client.options, forgotten, { path: settings.broker, db: 0 });
  });
});

whenLoaded(/\/ioredis\/built\/cluster\/index\.js$/, ({ default: Cluster }) => {
  around(Cluster.prototype, 'connect', () => refuse('the app uses Redis Cluster, and the scratch broker is a single server'));
});

whenLoaded(/\/@redis\/client\/dist\/lib\/client\/index\.js$/, ({ default: Client }) => {
  around(Client, 'create', (create, _self, options) => {
    const forgotten = { url: undefined, username: undefined, password: undefined, database: undefined, credentialsProvider: undefined };
    return create({ ...options, ...forgotten, socket: { path: settings.broker } });
  });
});

/** @param {NodeJS.ProcessEnv} env */
function withKit(env) {
  const theirs = env.NODE_OPTIONS ?? '';
  return { ...env, RCF_KIT: settingsPath, NODE_OPTIONS: theirs.startsWith(settings.inject) ? theirs : `${settings.inject} ${theirs}` };
}

/**
 * Without a network namespace, only a child that loads the kit may start, and the compiler that tsx uses.
 * @param {string} program
 */
function checkChild(program) {
  if (!settings.isolated && !isPackageManager && program !== process.execPath && !/(^|\/)(node|esbuild)$/.test(program)) {
    throw denial(`the program ${program}`);
  }
}

around(childProcess.ChildProcess.prototype, 'spawn', (spawn, _child, options) => {
  checkChild(options.file);
  const pairs = options.envPairs.map((/** @type {string} */ pair) => pair.split(/=(.*)/s, 2));
  options.envPairs = Object.entries(withKit(Object.fromEntries(pairs))).map((pair) => pair.join('='));
  return spawn(options);
});

for (const name of ['spawnSync', 'execFileSync', 'execSync']) {
  around(childProcess, name, (run, _self, program, ...rest) => {
    const options = rest.find((arg) => arg && !Array.isArray(arg)) ?? {};
    checkChild(name === 'execSync' || options.shell ? '/bin/sh' : program);
    return run(program, ...rest.filter(Array.isArray), { ...options, env: withKit(options.env ?? process.env) });
  });
}

// A thread that is given its own variables or flags takes NODE_OPTIONS from those variables.
Reflect.set(threads, 'Worker', new Proxy(threads.Worker, {
  construct(Thread, [file, options = {}], subclass) {
    const env = options.env === threads.SHARE_ENV ? options.env : withKit(options.env ?? process.env);
    return Reflect.construct(Thread, [file, { ...options, env }], subclass);
  },
}));

if (!settings.isolated) {
  around(process, 'dlopen', (open, _self, module, file, ...rest) => {
    if (UNGUARDED.test(file)) refuse(`the app loads ${path.basename(file)}, whose connections only a network namespace can block`);
    return open(module, file, ...rest);
  });
  // A datagram may be lost anyway, so the app is not told.
  around(dgram.Socket.prototype, 'send', (_send, _socket, ...args) => {
    if (typeof args.at(-1) === 'function') process.nextTick(args.at(-1), null, 0);
  });
}

for (const [owner, names] of /** @type {[object, string[]][]} */ ([
  [fs, ['open', 'openSync', 'appendFile', 'appendFileSync']],
  [fs.promises, ['open', 'appendFile']],
])) {
  for (const name of names) {
    around(owner, name, (call, _self, file, ...rest) => {
      const appends = name.startsWith('append') || /^[aw]/.test(String(rest[0]));
      const isLog = appends && /\.log(\.[\d-]+)?$|\/logs?\/[^/]+$/.test(String(file)) && !isPackageManager;
      return call(isLog ? path.join(settings.logs, path.basename(String(file))) : file, ...rest);
    });
  }
}

let isServing = false;

// A hook that pages someone gets an error that it would not get in production. That must not end the worker.
around(process, 'emit', (emit, _self, event, ...args) => {
  const isCrash = event === 'unhandledRejection' || event === 'uncaughtException';
  return (isCrash && isServing && inspect(args[0], { depth: 5 }).includes(DENIED)) || emit(event, ...args);
});

syncBuiltinESMExports();

module.exports = {
  /** From now on, a denied connection does not crash the process. */
  tolerateDenials() {
    isServing = true;
  },
};
