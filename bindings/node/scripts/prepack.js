'use strict'
// A tarball must carry an addon, since its users have no Rust, and the licences.

const fs = require('node:fs')
const path = require('node:path')

const root = path.join(__dirname, '..')
if (!fs.existsSync(path.join(root, 'addons'))) {
  console.error('There is no addon to pack. Run `npm run build` first.')
  process.exit(1)
}
for (const name of ['LICENSE-APACHE', 'LICENSE-MIT']) {
  fs.copyFileSync(path.join(root, '..', '..', name), path.join(root, name))
}
