// @ts-check
// Prints what `cdk diff` would, for two JSON templates or two folders of *.template.json files.
const fs = require('node:fs');
const path = require('node:path');
const { fullDiff, formatDifferences } = require('@aws-cdk/cloudformation-diff');

/** @type {(file: string) => Record<string, unknown>} */
const read = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {});

/** @type {(folder: string) => string[]} */
const templatesIn = (folder) =>
  fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.template.json'));

const [before, after] = process.argv.slice(2);
const names = fs.statSync(after).isDirectory() ? new Set([...templatesIn(before), ...templatesIn(after)]) : [''];
for (const name of names) {
  formatDifferences(process.stdout, fullDiff(read(path.join(before, name)), read(path.join(after, name))));
}
