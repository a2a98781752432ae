// Loads the kit. Node requires this file before the app, because rcf puts it in NODE_OPTIONS.
'use strict';
const path = require('node:path');
const { note, settings } = require('./link.cjs');

if (settings.loadOnly) {
  note('loaded');
  process.exit(0);
}
require('./guard.cjs');
require(path.join(settings.kit, 'stack.cjs'));
