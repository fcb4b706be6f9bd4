// Fills this many megabytes, and holds them until it is killed.
globalThis.held = Buffer.alloc(Number(process.argv[2]) * 2 ** 20, 1);
setInterval(() => {}, 60_000);
