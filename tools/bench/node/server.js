// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A server on loopback whose requests all go through libuv's pool. It prints its port.
'use strict';

const crypto = require('crypto');
const fs = require('fs');
const http = require('http');
const util = require('util');
const zlib = require('zlib');

const [readFile, stat, fsync, gzip, pbkdf2] =
	[fs.readFile, fs.stat, fs.fsync, zlib.gzip, crypto.pbkdf2].map(util.promisify);
const journal = fs.openSync('/tmp/journal', 'w');
const text = Buffer.from(crypto.randomBytes(96 * 1024).toString('base64'));
const hash = (rounds) => pbkdf2('password', 'salt', rounds, 32, 'sha256');

const routes = {
	'/read': () => readFile(__filename),
	'/stat': () => Promise.all(Array.from({ length: 64 }, () => stat(__filename))),
	'/hash': () => hash(20000),
	'/gzip': () => gzip(text),
	'/mixed': async () => {
		await gzip(await readFile(__filename));
		await hash(100);
		await fsync(journal);
	},
};

const server = http.createServer(async (request, response) => {
	await routes[request.url]();
	response.end('ok\n');
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
