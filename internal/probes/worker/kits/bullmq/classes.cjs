// Says where BullMQ keeps the classes that the kit hooks.
'use strict';

const classFile = (/** @type {string} */ name) => new RegExp(`/bullmq/dist/cjs/classes/${name}\\.js$`);

module.exports = { classFile };
