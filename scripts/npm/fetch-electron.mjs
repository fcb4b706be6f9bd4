// Prints the path of Electron's binary, which it fetches the first time. The `muster` command runs this.
import { fetchElectron, NO_ELECTRON } from '../setup/electron.mjs';

const electron = fetchElectron();
console.log(electron?.binary ?? NO_ELECTRON);
process.exitCode = electron ? 0 : 1;
