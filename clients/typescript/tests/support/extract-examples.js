// Writes each `ts` block of the pages that it is given into examples/, under the name on the block's first line.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

mkdirSync("examples", { recursive: true });
for (const page of process.argv.slice(2)) {
  for (const [, block] of readFileSync(page, "utf8").matchAll(/^```ts\n(.*?)^```/gms)) {
    const name = block.match(/^\/\/ ([\w-]+\.ts)\n/)?.[1];
    if (!name) throw new Error(`${page}: begin this block with a line such as "// name.ts":\n${block}`);
    writeFileSync(`examples/${name}`, block);
  }
}
