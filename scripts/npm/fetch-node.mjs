// Gives an npm installation the Node that its host needs, where the machine's is older. As a dependency it would be
// unpacked while npm prepares a git clone, which clears the folder (see prepare.mjs).
import { join } from 'node:path';
import { fetchPackage } from '../setup/npm-packages.mjs';
import { fail, isCheckout, manifest, root } from '../setup/run.mjs';

const [major] = /\d+/.exec(manifest.devDependencies.node);
const system = `${process.platform}-${process.arch}`;
const name = system === 'darwin-arm64' ? `node-bin-${system}` : `node-${system}`;

const isNeeded = !isCheckout && Number.parseInt(process.versions.node, 10) < Number(major);
if (isNeeded && !fetchPackage(`${name}@${major}`, join(root, 'runtime'))) {
  fail(`Muster needs Node ${major}, and npm could not fetch ${name}. Install Node ${major} or later, and try again.`);
}
